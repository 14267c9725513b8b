import os

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("auth", "0001_initial")]
    operations = [
        migrations.RunSQL("ALTER TABLE auth_user_groups DISABLE TRIGGER ALL"),
        migrations.RunSQL([] if os.environ["FORGET"] else "ALTER TABLE auth_user_groups ENABLE TRIGGER ALL"),
    ]
