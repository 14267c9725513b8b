from django.db import migrations, models


class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel("Booking", [(name, models.IntegerField()) for name in ("room", "day", "draft")]),
        migrations.RunSQL("ALTER TABLE bookings_booking ADD CONSTRAINT one_a_day UNIQUE (room, day, draft)"),
    ]
