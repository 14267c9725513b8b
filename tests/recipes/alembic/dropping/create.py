import sqlalchemy as sa
from alembic import op

revision = "create"
down_revision = None


def upgrade():
    columns = [sa.Column(name, sa.Integer) for name in ("room", "day", "draft")]
    op.create_table("bookings", *columns, sa.UniqueConstraint("room", "day", "draft", name="one_a_day"))
