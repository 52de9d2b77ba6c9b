"""TLS, SASL and API keys, against real servers that demand them."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import bcrypt
import pytest
import trustme
from cryptography.hazmat.primitives import serialization as keys

from deploy import servers
from tests.conftest import serving
from tests.support import GUARANI, ingest, numbered_posts, stored, wait_for, write
from ysyry.core.errors import YsyryError
from ysyry.core.settings import KafkaSettings

PASSWORD = "tereré-secret".encode().hex()


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    return write(tmp_path / "ca.pem", authority.cert_pem.bytes()), authority.issue_cert(
        servers.HOST
    )


def test_kafka_with_sasl_over_tls(ysyry, daemon, authority, tmp_path):
    ca_file, certificate = authority
    key, chain = certificate.private_key_pem.bytes(), certificate.cert_chain_pems[0].bytes()
    pkcs8 = keys.load_pem_private_key(key, None).private_bytes(
        keys.Encoding.PEM, keys.PrivateFormat.PKCS8, keys.NoEncryption()
    )
    login = (
        "org.apache.kafka.common.security.plain.PlainLoginModule required "
        f'username="ana" password="{PASSWORD}" user_ana="{PASSWORD}";'
    )
    secured = {
        "listener.security.protocol.map": "CLIENTS:SASL_SSL,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "listener.name.clients.plain.sasl.jaas.config": login,
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": write(tmp_path / "broker.pem", pkcs8 + chain),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": ca_file,
    }
    right = {
        "YSYRY_KAFKA_USERNAME": "ana",
        "YSYRY_KAFKA_PASSWORD": PASSWORD,
        "YSYRY_KAFKA_CA_FILE": str(ca_file),
    }
    with serving(servers.kafka, secured) as broker:
        for wrong in ({"YSYRY_KAFKA_PASSWORD": f"{PASSWORD}x"}, {"YSYRY_KAFKA_CA_FILE": ""}):
            refused = ysyry(
                "ingest", "--kafka", broker, stdin=GUARANI[1], status=1, **right | wrong
            )
            assert "SASL_SSL" in refused.stderr
            assert PASSWORD not in refused.stderr
        ysyry("ingest", "--kafka", broker, stdin=GUARANI[0], **right)
        worker = daemon("worker", "--kafka", broker, **right)
        wait_for(lambda: "kept 1" in worker.log())
        assert worker.stop() == 0
    assert [row["text"] for row in stored(ysyry.corpus)] == [GUARANI[0]]
    assert PASSWORD not in worker.log()


def test_elasticsearch_with_a_password_over_tls(ysyry, authority, tmp_path):
    ca_file, certificate = authority
    secured = {
        "xpack.security.enabled": "true",
        "xpack.security.http.ssl.enabled": "true",
        "xpack.security.http.ssl.key": "server.key",
        "xpack.security.http.ssl.certificate": "server.pem",
        "xpack.security.authc.password_hashing.algorithm": "bcrypt",
    }
    files = {
        "server.key": certificate.private_key_pem.bytes(),
        "server.pem": certificate.cert_chain_pems[0].bytes(),
        "users": b"ana:" + bcrypt.hashpw(PASSWORD.encode(), bcrypt.gensalt(4, b"2a")),
        "users_roles": b"superuser:ana",
    }
    ingest(ysyry.corpus, numbered_posts(4), tmp_path)
    with serving(servers.elasticsearch, secured, files) as address:
        right = {
            "YSYRY_ELASTICSEARCH": f"https://{address}",
            "YSYRY_ELASTICSEARCH_USERNAME": "ana",
            "YSYRY_ELASTICSEARCH_PASSWORD": PASSWORD,
            "YSYRY_ELASTICSEARCH_CA_FILE": str(ca_file),
        }
        ysyry("indexer", "--once", **right)
        assert ysyry.hits("reime", **right) == ["p0"]
        for setting, value, message in (
            ("PASSWORD", f"{PASSWORD}x", "401"),
            ("CA_FILE", "", "CA_FILE"),
        ):
            wrong = right | {f"YSYRY_ELASTICSEARCH_{setting}": value}
            refused = ysyry("search", "reime", status=1, **wrong)
            assert message in refused.stderr
            assert PASSWORD not in refused.stderr


def test_an_api_key_is_sent_as_elasticsearch_documents(ysyry):
    """The Elasticsearch build that these tests use cannot issue keys, so this reads the request."""
    seen = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.append(self.headers["Authorization"])
            self.send_error(401)

    with HTTPServer((servers.HOST, 0), Refusing) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://{servers.HOST}:{server.server_port}"
        refused = ysyry(
            "search", "a", "--elasticsearch", url, status=1, YSYRY_ELASTICSEARCH_API_KEY=PASSWORD
        )
    assert seen == [f"ApiKey {PASSWORD}"]
    assert PASSWORD not in refused.stderr


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"PASSWORD": PASSWORD}, "go together"),
        ({"SECURITY_PROTOCOL": "SASL_SSL"}, "needs a USERNAME"),
        ({"PARTITIONS": "many"}, "YSYRY_KAFKA_PARTITIONS"),
    ],
)
def test_bad_settings_are_named_without_their_values(monkeypatch, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(f"YSYRY_KAFKA_{name}", value)
    with pytest.raises(YsyryError, match=message) as error:
        KafkaSettings.load(brokers="127.0.0.1:9092")
    assert PASSWORD not in str(error.value)
