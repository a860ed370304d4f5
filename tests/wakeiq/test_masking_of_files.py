"""Secrets in manifests, env files, URLs and key files, in the forms in which people and agents paste those."""

import json
import textwrap
from base64 import b64encode

import pytest
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from wakeiq_client.masking import MASK, mask

VALUE = b64encode(b"orchard-lantern").decode()  # says nothing of itself, even when decoded
PASTED = {
    "as it is": lambda text: text,
    "in a fence": lambda text: f"It fails:\n```yaml\n{text}\n```\nWhy?",
    "indented": lambda text: textwrap.indent(text, "    "),
    "quoted": lambda text: textwrap.indent(text, "> "),
    "added in a diff": lambda text: textwrap.indent(text, "+"),
    "removed in a diff": lambda text: textwrap.indent(text, "-"),
    "numbered": lambda text: "\n".join(f"{at}\t{line}" for at, line in enumerate(text.split("\n"), 7)),
    "from Windows": lambda text: text.replace("\n", "\r\n"),
    "in JSON": json.dumps,
}
SECRET = {"apiVersion": "v1", "data": {"A": VALUE, "b.txt": VALUE}, "kind": "Secret", "metadata": {"name": "shop"}}
MANIFESTS = [
    f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\ndata:\n  A: {VALUE}\n  # old\n\n  b.txt: '{VALUE}'",
    f"apiVersion: v1\ndata:\n  A: {VALUE}\nkind: Secret\nmetadata:\n  name: shop",
    f"kind: Secret\nstringData:\n  A: {VALUE} {VALUE}\n  b: |\n    {VALUE}\n    c: {VALUE}\nmetadata:\n  name: shop",
    f"items:\n- data:\n    A: shop\n  kind: ConfigMap\n- data:\n    A: {VALUE}\n  kind: Secret\nkind: List",
    f"kind: ConfigMap\ndata:\n  A: shop\n---\ndata:\n  A: {VALUE}\nkind: Secret",
    f"kind: Secret\ndata: {{A: {VALUE}}}\nmetadata: {{name: shop}}",
    json.dumps(SECRET),
    json.dumps(SECRET, indent=2),
    json.dumps(
        {"items": [{"kind": "ConfigMap", "data": {"A": "shop"}}, {"kind": "Secret", "stringData": {"A": VALUE}}]}
    ),
    repr(SECRET),
    f"kubectl create secret generic shop --from-literal=A={VALUE} --from-literal 'B={VALUE}'",
]
pasted = pytest.mark.parametrize("paste", PASTED.values(), ids=PASTED)


@pasted
def test_every_value_of_a_kubernetes_secret_goes_and_the_rest_stays(paste):
    for manifest in MANIFESTS:
        masked = mask(paste(manifest))[0]
        assert VALUE[:8] not in masked and "shop" in masked, masked
        assert mask(masked)[0] == masked


def test_an_encoded_text_is_masked_if_it_holds_a_secret():
    encoded = b64encode(b"postgres://app:Hx4mQ9vLp2@db/shop").decode()
    assert mask(f"DATABASE_URL: {encoded}")[0] == f"DATABASE_URL: {MASK}"


@pytest.mark.parametrize(
    "form",
    [
        "MAIL_PASSWORD=«abcd efgh ijkl mnop»\nMAIL_PORT=587",
        "export SMTP_PASS=«correct horse battery staple»  # from Ana",
        'MAIL_PASSWORD="«My dog is Rex 7»"',
        "A=1\r\nDB_PASSWORD=«Tr0ub4dor and horse, too»\r\nB=2",
        "    - ADMIN_PASSWORD=«blue whale 42»",
        "12\tJWT_SECRET=«keyboard cat»",
        "spring.mail.password=«open sesame»",
        "API_TOKEN=«Wq7kLm29xTz4Rb 9fKq2»",
        "  SMTP_PASSWORD: «correct horse battery staple»",
        '{"password": "«correct horse battery staple»"}',
        "EMAIL_HOST_PASSWORD = '«qzvt hbxw plmk ardf»'",
        "The app password is «qzvt hbxw plmk ardf» for now.",
        "I set MAIL_PASSWORD=«qzvt hbxw plmk ardf» and it fails",
        "MNEMONIC=«" + " ".join(["orchard", "lantern", "maple"] * 4) + "»",
        "PGPASSWORD=«hunter22» psql shop",
        "A=1\nDB_PASSWORD=«hunter22» ./migrate --all",
        "DB_PASSWORD=«hunter22» is what staging uses",
        "DB_PASSWORD=«hunter22» (staging only)",
        "postgres://app:«p@ss/word»@db",
        "postgres://app:«p@ss.word/x»@db:5432/shop?user=me@corp.com",
        "mysql://app:«2024/Summer»@db/shop",
        "mongodb+srv://app:«a@b#c?d/e:f»@cluster0.example.net/shop",
        "amqp://app:«(it's@b/c»@mq",
        "redis://:«Grüße@2024»@cache:6379/0",
        "https://ana:«Swordfish»@example.com",
        "https://ana:«p@ss/w0rd»@git.example.com/org/repo.git@v1.2",
        "https://ana:«hunter22»@registry/@scope/name",
        "postgres://a:«hunter22»@one/shop,postgres://b:«hunter23»@two/shop",
    ],
)
def test_a_secret_with_spaces_or_signs_goes_whole_and_alone(form):
    pieces = form.replace("»", "«").split("«")
    expected = "".join(MASK if at % 2 else piece for at, piece in enumerate(pieces))
    assert mask("".join(pieces))[0] == expected
    assert mask(expected)[0] == expected


def pem(key, form):
    return key.private_bytes(formats.Encoding.PEM, form, formats.NoEncryption()).decode().splitlines()


@pytest.fixture(scope="module")
def keys():
    return rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())


@pasted
@pytest.mark.parametrize("kept", [slice(None), slice(1, None), slice(2, None), slice(-1), slice(1, -1), slice(3)])
def test_a_private_key_goes_whichever_lines_are_missing(keys, paste, kept):
    kinds = formats.PrivateFormat
    files = [pem(key, form) for key in keys for form in (kinds.TraditionalOpenSSL, kinds.PKCS8, kinds.OpenSSH)]
    for lines in [*files, pem(ed25519.Ed25519PrivateKey.generate(), kinds.PKCS8)]:
        masked = mask(paste("\n".join(["The key:", *lines[kept], "It is refused."])))[0]
        assert not [line for line in lines[1:-1] if len(line) > 8 and line[:12] in masked], masked
        assert "The key:" in masked and "It is refused." in masked


def test_an_encrypted_key_goes_without_its_last_line():
    head = "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,3F2A9C1D\n\n"
    assert mask(head + "Qw9" * 20 + "\nThanks")[0] == f"{MASK}\nThanks"


def test_a_public_key_stays(keys):
    for key in keys:
        text = key.public_key().public_bytes(formats.Encoding.PEM, formats.PublicFormat.SubjectPublicKeyInfo).decode()
        assert mask(text)[0] == text


@pytest.mark.parametrize(
    "text",
    [
        f"kind: ConfigMap\ndata:\n  A: {VALUE}\n---\nkind: Secret\nmetadata:\n  name: shop",
        "kind: SecretStore\ndata:\n  A: shop",
        "kind: Pipeline\ndata:\n  A: shop\nrefs:\n  - kind: Secret\n    name: shop",
        'kind: Secret\ndata:\n  A: {{ .Values.a | b64enc }}\n  B: ${B}\n  C: <base64>\n  D: ""',
        'INVALID_PASSWORD="Password is too short"',
        '{"password": "must have more than eight"}',
        "password: only used when they sign in",
        "DB_PASSWORD=your password here",
        "DB_PASSWORD=$(vault read db) make",
        "DB_PASSWORD= # set in CI",
        "connect(\n    password=first or second,\n)",
        "password = input or default",
        "DB_PASSWORD: string | undefined",
        "postgres://db:5432/shop?user=app@server",
        "http://localhost:3000/users/ana@example.com",
        'footer = "-----END PRIVATE KEY-----"',
        "removeSurroundingWhitespace -----END PRIVATE KEY-----",
    ],
)
def test_look_alikes_stay(text):
    assert mask(text) == (text, set())
