"""Secured servers: TLS, mutual TLS, SASL and ACLs on one Kafka broker, and TLS and an ACL user on Redis."""

import json
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType
from kafka.admin import ACLResourcePatternType as Pattern

from absa_model.errors import AbsaError
from streamer.broker import Topics, create_service_topics, read_to_end
from streamer.errors import StoreRefused
from streamer.local.kafka_server import KafkaServer
from streamer.local.process import HOST, free_port
from streamer.local.redis_server import RedisServer
from streamer.settings import Settings
from streamer.store import Store
from tests.kafka_admin import admin
from tests.services import absa, consume, fresh_settings, produce, wait_for

PASSWORD = "correct-horse"
LOGIN = "org.apache.kafka.common.security"
OPERATIONS = (Path(__file__).parents[2] / "docs/operations.md").read_text()


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pem"), trustme.CA()
    server, client = authority.issue_cert(HOST), authority.issue_cert("client", common_name="client")
    blobs = {
        "ca": authority.cert_pem,
        "other_ca": trustme.CA().cert_pem,
        "server_cert": server.cert_chain_pems[0],
        "server_key": server.private_key_pem,
        "cert": client.cert_chain_pems[0],
        "key": client.private_key_pem,
    }
    for name, blob in blobs.items():
        blob.write_to_path(folder / name)
    # Java wants the key as PKCS #8, in one file with its certificate.
    key = load_pem_private_key(server.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "keystore").write_bytes(pkcs8 + blobs["server_cert"].bytes())
    return SimpleNamespace(**{path.name: str(path) for path in folder.iterdir()})


@pytest.fixture(scope="module")
def broker(tmp_path_factory, pem):
    """Only the user `absa` is held to ACLs."""
    ports = {name: f"{HOST}:{free_port()}" for name in ("TLS", "MUTUAL", "SASL")}
    scram = [f"--add-scram=SCRAM-SHA-{bits}=[name=root,password={PASSWORD}]" for bits in (256, 512)]
    server = KafkaServer(tmp_path_factory.mktemp("secured"), format_arguments=scram)
    server.properties["listeners"] += "".join(f",{name}://{address}" for name, address in ports.items())
    server.properties["listener.security.protocol.map"] += ",TLS:SSL,MUTUAL:SSL,SASL:SASL_SSL"
    users = f'user_root="{PASSWORD}" user_absa="{PASSWORD}"'
    server.properties |= {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": pem.keystore,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": pem.ca,
        "listener.name.mutual.ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:^.*$/root/",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl.plain.sasl.jaas.config": f"{LOGIN}.plain.PlainLoginModule required {users};",
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": f"{LOGIN}.scram.ScramLoginModule required;",
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": f"{LOGIN}.scram.ScramLoginModule required;",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:root",
    }
    with server:
        yield SimpleNamespace(plain=server.bootstrap, **{name.lower(): at for name, at in ports.items()})


@pytest.fixture(scope="module")
def redis_url(tmp_path_factory, pem):
    """Its one user has the rules that the operations page gives."""
    rules = re.search(r"ACL SETUSER absa (.*)", OPERATIONS)[1].replace("PASSWORD", PASSWORD)
    port = free_port()
    tls = ["--tls-port", str(port), "--tls-cert-file", pem.server_cert, "--tls-key-file", pem.server_key]
    users = ["--user", "default", "off", "--user", "absa", *rules.split()]
    arguments = [*tls, "--tls-auth-clients", "no", *users]
    with RedisServer(tmp_path_factory.mktemp("secured-redis"), arguments=arguments):
        yield f"rediss://absa@{HOST}:{port}/0"


@pytest.fixture
def ways(broker, pem):
    tls = replace(fresh_settings(broker.tls, "redis://unused"), kafka_protocol="SSL", kafka_ca_file=pem.ca)
    login = {"kafka_username": "root", "kafka_password": PASSWORD}
    sasl = replace(tls, kafka_bootstrap=broker.sasl, kafka_protocol="SASL_SSL", **login)
    return {
        "tls": tls,
        "mutual": replace(
            tls, kafka_bootstrap=broker.mutual, kafka_cert_file=pem.cert, kafka_key_file=pem.key
        ),
        **{name: replace(sasl, kafka_mechanism=name) for name in ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")},
    }


@pytest.mark.parametrize("way", ["tls", "mutual", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_records_go_there_and_back(ways, way):
    settings = ways[way]
    create_service_topics(settings)
    sent = [bytes([number]) * 50_000 for number in range(40)]  # Many TLS records each.
    produce(settings, sent)
    assert [each.value for each in read_to_end(settings, settings.input_topic)] == sent


def test_a_refused_connection_says_why_and_keeps_the_password_out(ways, pem, broker):
    for settings, cause in [
        (replace(ways["tls"], kafka_ca_file=pem.other_ca), "CERTIFICATE_VERIFY_FAILED"),
        (replace(ways["tls"], kafka_ca_file=None), "CERTIFICATE_VERIFY_FAILED"),
        (replace(ways["tls"], kafka_bootstrap=broker.tls.replace(HOST, "localhost")), "mismatch"),
        (replace(ways["mutual"], kafka_cert_file=None), "--kafka-cert-file"),
        (replace(ways["mutual"], kafka_key_file=pem.ca), "Cannot load the TLS files"),
        (replace(ways["PLAIN"], kafka_password="wrong-horse"), "--kafka-password"),
        (replace(ways["SCRAM-SHA-512"], kafka_password="wrong-horse"), "--kafka-password"),
        (replace(ways["PLAIN"], kafka_protocol="SSL"), "SASL is off"),
    ]:
        with pytest.raises(AbsaError, match=cause) as raised:
            Topics(replace(settings, kafka_connect_seconds=2))
        assert "horse" not in str(raised.value)


def test_redis_checks_certificates_and_passwords(ways, redis_url, pem):
    trusted = f"{redis_url}?ssl_ca_certs={pem.ca}"
    assert Store(replace(ways["tls"], redis_url=trusted, redis_password=PASSWORD)).live_version() is None
    for url, password in [(redis_url, PASSWORD), (trusted, "wrong-horse")]:
        with pytest.raises(StoreRefused) as raised:
            Store(replace(ways["tls"], redis_url=url, redis_password=password)).live_version()
        assert "horse" not in str(raised.value)


def documented_acls(settings, table):
    """The rows of one of the operations page's tables of least ACLs."""
    kinds = {"Topic": "TOPIC", "Group": "GROUP", "Transactional id": "TRANSACTIONAL_ID"}
    rows = re.findall(rf"^\| ({'|'.join(kinds)}) \| `(.+?)`( prefix)? \| (.+?) \|", table, re.MULTILINE)
    defaults = Settings()
    ours = {
        getattr(defaults, name): getattr(settings, name) for name in vars(settings) if name.endswith("_topic")
    }
    for kind, name, prefix, operations in rows:
        name = ours.get(name) or name.replace(defaults.group, settings.group)
        resource = ResourcePattern(
            ResourceType[kinds[kind]], name, Pattern.PREFIXED if prefix else Pattern.LITERAL
        )
        for operation in operations.split(", "):
            allowed = ACLOperation[operation.replace("Configs", "_Configs").upper()]
            yield ACL("User:absa", "*", allowed, ACLPermissionType.ALLOW, resource)


def test_the_service_runs_on_the_documented_acls_with_secrets_from_files(
    ways, redis_url, pem, start_worker, tmp_path
):
    root = ways["PLAIN"]
    create_service_topics(root)
    secret = tmp_path / "secret"
    secret.write_text(PASSWORD + "\n")
    user = replace(
        root,
        kafka_username="absa",
        kafka_password=None,
        redis_url=f"{redis_url}?ssl_ca_certs={pem.ca}",
        log_level="debug",
    )
    files = ["--kafka-password-file", str(secret), "--redis-password-file", str(secret)]

    denied = absa(replace(user, log_level="info", metrics_port=0), "run", *files)
    assert denied.returncode == 1
    assert re.fullmatch(r"Error: Kafka denied access .*TopicAuthorizationFailed.*\n", denied.stderr)

    def grant(table):
        with admin(root) as client:
            assert not client.create_acls(list(documented_acls(user, table)))["failed"]

    for_the_service, for_the_tools = OPERATIONS.split("need these as well")
    grant(for_the_service)
    worker = start_worker(user, arguments=files)
    produce(root, [{"text": "The zabaglione was delicious."}, b"zabaglione"])
    assert json.loads(consume(root, root.output_topic, 1)[0].value)["status"] == "ok"
    assert len(consume(root, root.dead_topic, 1)) == 1
    produce(root, [{"id": "e1", "text": "Cold soup.", "categories": ["food"]}], root.feedback_topic)
    wait_for(lambda: worker.metric("absa_feedback_examples") == 1, "the learner")
    grant(for_the_tools)
    assert "Resent 1" in absa(user, "dead-letters", "replay", *files[:2]).stderr
    assert worker.metric("absa_redis_up") == 1
    assert worker.stop() == 0
    assert "horse" not in worker.output()
    assert "zabaglione" not in worker.output()
