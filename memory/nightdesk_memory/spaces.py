"""Which encoder's vectors the library has. After a change the old ones serve until the new ones are complete."""

import sqlalchemy as sa

from nightdesk_memory.database import Database
from nightdesk_memory.library import UNINDEXED
from nightdesk_memory.schema import documents, passages, spaces, vectors, versions


def choose_encoder(database: Database, encoder: str, dimensions: int) -> None:
    with database.write() as connection:
        listed = list(connection.scalars(sa.select(spaces.c.encoder).order_by(spaces.c.seq)))
        if listed[-1:] == [encoder]:
            return
        connection.execute(spaces.delete().where(spaces.c.encoder.in_(listed[1:])))  # changes given up half way
        if listed[:1] != [encoder]:
            connection.execute(spaces.insert(), {"encoder": encoder, "dimensions": dimensions})
        total = sa.select(sa.func.count()).where(passages.c.version == versions.c.id).scalar_subquery()
        done = sa.select(sa.func.coalesce(sa.func.sum(sa.func.length(vectors.c.data)), 0) // (2 * dimensions))
        done = done.where(vectors.c.version == versions.c.id, vectors.c.encoder == encoder)
        is_current = (documents.c.id == versions.c.document) & (documents.c.version == versions.c.number)
        in_library = sa.exists().where(is_current, documents.c.collection.not_in(UNINDEXED))
        connection.execute(versions.update().where(in_library).values(unembedded=total - done.scalar_subquery()))


def retire_older(database: Database, encoder: str) -> None:
    with database.write() as connection:
        connection.execute(spaces.delete().where(spaces.c.encoder != encoder))
