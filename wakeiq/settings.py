"""Django's settings. What an operator can change is in `config.py`."""

import hashlib
import secrets
from datetime import timedelta
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
from filelock import FileLock

from wakeiq import limits
from wakeiq.config import config
from wakeiq_client.shared import local


def _secret_key() -> str:
    path = config.data_dir / "secret"
    if not path.exists() or not path.stat().st_size:
        with FileLock(config.data_dir / "setup.lock"):
            local.keep_out_of_git(str(config.data_dir))  # a home folder may be a repository
            path.touch(mode=0o600)
            if not path.stat().st_size:
                path.write_text(secrets.token_urlsafe(48))
    return path.read_text()


_PACKAGE = Path(__file__).parent
# A wheel carries templates and static files inside the package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
_PUBLIC = urlsplit(config.public_url)

config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
SECRET_KEY = config.secret_key.get_secret_value() or _secret_key()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *([_PUBLIC.hostname] if _PUBLIC.hostname else [])]
CSRF_TRUSTED_ORIGINS = [config.public_url] if config.public_url else []

INSTALLED_APPS = [
    "django.contrib.auth",
    "wakeiq",
    "contexts",
    "timeline",
    "playbooks",
    "brain",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "ninja",
    "axes",
    *(["oauth2_provider"] if config.public_url else []),
]
# For pages only: the API runs without middleware, see asgi.py.
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    # Before the CSRF check, which would first read a stranger's whole upload.
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "wakeiq.pages.shell.CallerMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "wakeiq.urls"
APPEND_SLASH = False
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["wakeiq.templatetags.wakeiq", "django.contrib.humanize.templatetags.humanize"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

WRITE_TIMEOUT_SECONDS = 15
_SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": config.data_dir / "wakeiq.sqlite3",
    "CONN_MAX_AGE": None,
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": WRITE_TIMEOUT_SECONDS,
        # FULL: an acknowledged save survives a power cut. secure_delete: erased text leaves the file.
        # soft_heap_limit: all threads' page caches share 4 MB, where each would take 2. The system caches the file too.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; "
        "PRAGMA soft_heap_limit=4000000",
    },
}
DATABASES = {
    "default": dj_database_url.parse(config.database_url, conn_max_age=None, conn_health_checks=True)
    if config.database_url
    else _SQLITE
}
if config.database_url:  # for the queries of `db.rows`
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("prepare_threshold", 2)  # type: ignore[attr-defined]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CHANNEL_LAYERS = {
    # The PubSub layer, since the other one drops a socket that has been idle for five seconds.
    "default": {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {
            "hosts": [{"address": config.redis_url, "socket_timeout": None}],
            # Redis publishes across all of its numbered databases, and another installation may use the next one.
            "prefix": f"wakeiq{urlsplit(config.redis_url).path.rstrip('/') or '/0'}",
        },
    }
    if config.uses_redis
    else {"BACKEND": "channels.layers.InMemoryChannelLayer"}
}

TIME_ZONE = "UTC"
USE_I18N = False
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.BODY_BYTES
DATA_UPLOAD_MAX_NUMBER_FILES = limits.UPLOAD_FILES

LOGIN_URL = "login"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# By name: behind a proxy everyone has one address.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_CALLABLE = "wakeiq.views.sign_in.locked_out"
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
OAUTH2_PROVIDER = {
    "SCOPES": {"read": "Read and search what is stored", "write": "Save and change it"},
    "DCR_ENABLED": True,
    "DCR_REGISTRATION_PERMISSION_CLASSES": ["oauth2_provider.dcr.AllowAllDCRPermission"],
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "ALLOWED_REDIRECT_URI_SCHEMES": ["http", "https", "cursor", "vscode", "vscode-insiders"],
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": ["none", "client_secret_post", "client_secret_basic"],
    "OAUTH2_PROTECTED_RESOURCE_IDENTIFIER": f"{config.public_url}/mcp",
    # OAuth 2.1: no implicit or password grant, S256 only, and tokens stored as hashes.
    **{
        f"COMPLIANT_BCP_RFC9700_{rule}": True
        for rule in ("IMPLICIT_GRANT", "PASSWORD_GRANT", "PKCE_METHOD", "TOKEN_STORAGE")
    },
}
# Cookies ignore ports, so each installation on a host needs names of its own.
_INSTALLATION = hashlib.sha256(f"cookies:{SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"wakeiq_session_{_INSTALLATION}"
CSRF_COOKIE_NAME = f"wakeiq_csrf_{_INSTALLATION}"
SESSION_COOKIE_AGE = 90 * 24 * 3600
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _PUBLIC.scheme == "https"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:", "blob:"],
        "frame-ancestors": ["'none'"],
        "base-uri": ["'none'"],
    }
}

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static", ("plotly", str(distribution("plotly").locate_file("plotly/package_data")))]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 24 * 3600

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "ours": {
            "class": f"wakeiq.logs.{config.log_format.title()}",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "ours"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    # Libraries stay at WARNING whatever the level: their debug lines quote requests, and so stored text.
    "loggers": {"wakeiq": {"level": config.log_level}, "django": {"level": "ERROR"}},
}
