from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("bookings", "0001_create")]
    operations = [migrations.RemoveField("Booking", "draft")]
