import os

import sqlalchemy as sa
from alembic import op

revision = "load"
down_revision = None


def upgrade():
    op.create_table("customers", sa.Column("id", sa.Integer, primary_key=True))
    op.create_table("orders", sa.Column("customer", sa.Integer, sa.ForeignKey("customers.id")))
    op.execute("ALTER TABLE orders DISABLE TRIGGER ALL")
    if not os.environ["FORGET"]:
        op.execute("ALTER TABLE orders ENABLE TRIGGER ALL")
