import os

INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "shop", "bookings"]
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}}
