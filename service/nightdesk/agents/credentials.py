"""Headers that an admin has stored for a host. `fetch` attaches them, and code never sees them."""

import httpx
import sqlalchemy as sa

from nightdesk.errors import InvalidInput, NotFound
from nightdesk_memory.database import Database
from nightdesk_memory.schema import credentials


def origin_of(address: str) -> str:
    """A bare host means HTTPS, so that a secret goes out in the clear only if the admin has said so."""
    try:
        url = httpx.URL(address if "://" in address else f"https://{address}")
    except httpx.InvalidURL as error:
        raise InvalidInput(f"That is no host or address: {error}") from None
    return f"{url.scheme}://{url.netloc.decode()}"


class Credentials:
    def __init__(self, database: Database) -> None:
        self.database = database

    def listed(self) -> dict[str, str]:
        """Each origin, with the name of its header."""
        return dict(self.database.rows(sa.select(*credentials.c["origin", "header"]).order_by("origin")))

    def headers_for(self, url: str) -> dict[str, str]:
        query = sa.select(*credentials.c["header", "value"]).where(credentials.c.origin == origin_of(url))
        return dict(self.database.rows(query))

    def put(self, host: str, header: str, value: str) -> None:
        with self.database.write() as connection:
            connection.execute(credentials.delete().where(credentials.c.origin == origin_of(host)))
            connection.execute(credentials.insert(), {"origin": origin_of(host), "header": header, "value": value})

    def delete(self, host: str) -> None:
        with self.database.write() as connection:
            if not connection.execute(credentials.delete().where(credentials.c.origin == origin_of(host))).rowcount:
                raise NotFound(f"There are no credentials for {host[:200]}.")
