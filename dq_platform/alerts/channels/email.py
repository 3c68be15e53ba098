"""Mail through an SMTP server. Apprise gives each try a new Message-ID, and hides whose fault a failure is."""

import logging
import smtplib
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from html import escape
from urllib.parse import parse_qsl, unquote, urlsplit

from dq_platform.alerts.channels.deadline import within
from dq_platform.alerts.channels.errors import SendError
from dq_platform.alerts.channels.message import Message
from dq_platform.alerts.channels.view import Entry, View, body_text, shortened, view_of
from dq_platform.settings.alerts import Route

_log = logging.getLogger(__name__)
_COLOURS = {"urgent": "#b42318", "warning": "#b54708", "good": "#067647", "calm": "#475467"}
_SUBTLE = "color:#667085"


@dataclass(frozen=True)
class _Server:
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    sender: str
    starts_in_tls: bool
    upgrades_to_tls: bool


def send(url: str, route: Route, message: Message, timeout: float) -> None:
    server = _server(url)
    mail = _mail(message, server.sender, route)
    try:
        within(timeout, lambda: _submit(mail, server, timeout))
    except smtplib.SMTPAuthenticationError as error:
        raise SendError(f"The mail server refused the login ({error.smtp_code}).") from None
    except smtplib.SMTPRecipientsRefused:
        raise SendError("The mail server refused every recipient.") from None
    except smtplib.SMTPNotSupportedError:
        raise SendError("The mail server does not offer STARTTLS, a login or non-ASCII addresses.") from None
    except smtplib.SMTPResponseException as error:
        # 552 is "too large", which a server may already say to the sender's line.
        is_about_mail = error.smtp_code == 552 or (isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500)
        raise SendError(f"The mail server answered {error.smtp_code}.", is_outage=not is_about_mail) from None


def _server(url: str) -> _Server:
    with suppress(ValueError):
        parts = urlsplit(url)
        # In an address, + is no space.
        options = dict(parse_qsl(parts.query.replace("+", "%2B")))
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        sender, tls, is_smtps = options.pop("from", user), options.pop("tls", "on"), parts.scheme == "smtps"
        is_complete = parts.scheme in ("smtp", "smtps") and "@" in sender and sender.isprintable()
        has_leftovers = options or parts.fragment or parts.path.strip("/") or tls not in ("on", "off")
        if parts.hostname and is_complete and not has_leftovers:
            port = parts.port or (465 if is_smtps else 587)
            return _Server(parts.hostname, port, user, password, sender, is_smtps, tls == "on" and not is_smtps)
    raise SendError(
        "The route's variable must hold a URL such as smtp://USER:PASSWORD@HOST:PORT?from=ADDRESS, "
        "with special characters percent-encoded."
    )


def _mail(message: Message, sender: str, route: Route) -> EmailMessage:
    view = shortened(view_of(message), len(message.items))
    mail = EmailMessage(SMTP.clone(cte_type="7bit"))
    # Python and mail clients would decode =?...?=, which can hide a line break.
    mail["Subject"] = view.title.replace("=?", "= ?")
    mail["From"] = sender
    mail["To"] = ", ".join(route.to)
    mail["Date"] = formatdate(usegmt=True)
    mail["Message-ID"] = f"<{message.id}@dq-platform.invalid>"
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content(f"{view.title}\n\n{body_text(view)}")
    mail.add_alternative(_html(view), subtype="html")
    return mail


def _html(view: View) -> str:
    """Styles are inline, since mail clients drop style sheets."""
    lines = [
        '<html><body style="font:14px/1.5 Segoe UI,Helvetica,Arial,sans-serif;max-width:720px">',
        f'<h2 style="font-size:18px;color:{_COLOURS[view.tone]}">{escape(view.title)}</h2>',
        *map(_section, view.entries),
        *(f'<p style="{_SUBTLE}">{escape(note)}</p>' for note in view.notes),
        "</body></html>",
    ]
    return "\n".join(lines)


def _section(entry: Entry) -> str:
    headline = f"<b>{escape(entry.headline)}</b><br>" if entry.headline else ""
    rows = "\n".join(
        f'<tr><td style="{_SUBTLE};padding-right:16px">{escape(label)}</td><td>{escape(value)}</td></tr>'
        for label, value in entry.facts.items()
    )
    links = " &middot; ".join(f'<a href="{escape(url)}">{escape(label)}</a>' for label, url in entry.links.items())
    return (
        f'<div style="border-top:1px solid #d0d5dd"><p>{headline}{escape(entry.detail)}</p>\n'
        f'<table style="font-size:14px;border-collapse:collapse">{rows}</table>\n<p>{links}</p></div>'
    )


def _submit(mail: EmailMessage, server: _Server, timeout: float) -> None:
    with closing(_connect(server, timeout)) as smtp:
        if server.upgrades_to_tls:
            smtp.starttls(context=ssl.create_default_context())
        if server.user:
            smtp.login(server.user, server.password)
        # No failure: a retry would repeat the mail to those who have it.
        if refused := smtp.send_message(mail):
            _log.warning("The mail server refused these recipients: %s", ", ".join(refused))
        # The mail is accepted, so the answer to this no longer matters.
        with suppress(OSError):
            smtp.putcmd("quit")


def _connect(server: _Server, timeout: float) -> smtplib.SMTP:
    if server.starts_in_tls:
        return smtplib.SMTP_SSL(server.host, server.port, timeout=timeout, context=ssl.create_default_context())
    return smtplib.SMTP(server.host, server.port, timeout=timeout)
