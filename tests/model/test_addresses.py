from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg.conninfo import conninfo_to_dict

from pressrun.model.addresses import endpoint_of, receiver_of, without_secrets
from pressrun.model.origins import digest_of


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://db.example:5432/billing?user=me@example.com",
        "postgresql://me@db:5432/billing?application_name=a@b&sslkey=/keys/me.key&sslmode=verify-full",
        "postgresql://[::1]:5432,db:5433/billing?passfile=/p&options=-c%20search_path%3Ddesign",
        "postgresql://db.example:5432/billing@2027",
        "postgresql:///billing?host=/run/postgresql",
        "postgres://me@server@db/billing",
        "sqlite:///a:b@c?key=1",
        "s3://bucket/a:b@c",
        "exports/password=none/what?.csv",
    ],
)
def test_an_address_with_no_secret_stays_as_it_is(address):
    assert without_secrets(address) == address


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("postgresql://me:p@ss/w?rd@db/b?user=a@b", "postgresql://me@db/b?user=a@b"),
        ("postgresql://first.last:12/34@db/b", "postgresql://first.last@db/b"),
        ("postgresql://db:5432/b?password=a@b&sslmode=require", "postgresql://db:5432/b?sslmode=require"),
        ("postgresql://db/b?port=1&sslpassword=a&b#c&pass%77ord=x&pwd=y", "postgresql://db/b?port=1"),
        ("postgresql+psycopg://me:secret@db/b", "postgresql+psycopg://me@db/b"),
        ("https://token@example.com:8443/hook?to=a@b&t=secret#secret", "https://example.com:8443/hook"),
        ("host=db password='a b' user=me", "host=db user=me"),
    ],
)
def test_only_the_secrets_go(address, shown):
    assert without_secrets(address) == shown


PASSWORDS = st.text("Z1@/?&=:#% '", min_size=1, max_size=12)
VALUES = st.text("ab1@/:?=", min_size=1, max_size=8)


@given(PASSWORDS, st.sampled_from(["me:{}@db/b", "me:{}@db:5432/b?user=a@b", "db:5432/b?password={}&port=1"]))
def test_no_part_of_an_unescaped_password_is_left(password, form):
    assert "Z" not in without_secrets("postgresql://" + form.format(password))


@given(PASSWORDS, st.dictionaries(st.sampled_from(["user", "sslkey", "application_name"]), VALUES))
def test_what_is_left_connects_to_the_same_place(password, parameters):
    query = "".join(f"{name}={quote(value, safe='@/:?')}&" for name, value in parameters.items())
    url = f"postgresql://me:{quote(password, safe='')}@db:5432/b?{query}sslpassword=x"
    expected = {name: value for name, value in conninfo_to_dict(url).items() if "password" not in name}
    assert conninfo_to_dict(without_secrets(url)) == expected


def test_a_receiver_is_its_endpoint_and_query_whatever_its_credentials():
    assert receiver_of("https://me:pw@a.example/hook/?x") == receiver_of("https://a.example/hook?x")
    urls = [f"https://{host}/{rest}" for host in "ab" for rest in ("", "?x", "?y", "?to=me@c", "@me")]
    assert len(set(map(receiver_of, urls))) == len(urls)
    assert endpoint_of("https://me:pw@a/hook/?x") == digest_of("receiver", "'https://a/hook'")  # As format 1.
