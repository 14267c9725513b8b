from alembic import op

revision = "drop"
down_revision = "create"


def upgrade():
    op.drop_column("bookings", "draft")
