"""Sending a report by mail."""

import os
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr

from textgauge.core.errors import InputError, TextgaugeError
from textgauge.project.file import Mail
from textgauge.project.review import Review
from textgauge.report import forms, sentences

USER, PASSWORD = "TEXTGAUGE_SMTP_USER", "TEXTGAUGE_SMTP_PASSWORD"
_PORTS = {"starttls": 587, "tls": 465}
_TIMEOUT_SECONDS = 30


def send(review: Review, page: str) -> None:
    """The dashboard and the actions are the body, and the page is attached."""
    settings = review.project.mail
    if settings is None:
        remedy = "Add [mail] with to, from and host."
        raise InputError("there is nobody to mail", remedy, file=review.project.path)
    port = settings.port or _PORTS[settings.security]
    try:
        refused = _hand_over(_message(review, page, settings), settings, port)
    except (OSError, ValueError) as error:
        raise TextgaugeError(
            f"the mail was not sent through {settings.host}:{port}: {_why(error)}"
        ) from None
    if refused:
        raise TextgaugeError(
            f"the mail reached all but {', '.join(refused)}, which the server refused."
        )


def _message(review: Review, page: str, settings: Mail) -> EmailMessage:
    language, day = review.project.language, review.time.date()
    title, headline = sentences.title(review.project), sentences.headline(review.judgement)
    message = EmailMessage()
    subject = f"{headline.text(language)} | {title.text(language)} | {day}"
    # What starts with =? would be decoded, and may hold a line break and so another header.
    message["Subject"] = " ".join(subject.replace("=?", "= ?").split())
    message["From"], message["To"] = settings.sender, ", ".join(settings.to)
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = make_msgid(
        domain=parseaddr(settings.sender)[1].rpartition("@")[2] or "textgauge"
    )
    message.set_content(forms.text("mail.txt", review), cte="base64")
    message.add_alternative(forms.text("mail.html", review), subtype="html", cte="base64")
    message.add_attachment(
        page, subtype="html", filename=f"textgauge-report-{day}.html", cte="base64"
    )
    return message


def _hand_over(message: EmailMessage, settings: Mail, port: int) -> list[str]:
    """Nothing is sent, the password least of all, until the server's certificate is verified."""
    context = ssl.create_default_context()
    with (
        smtplib.SMTP_SSL(settings.host, port, timeout=_TIMEOUT_SECONDS, context=context)
        if settings.security == "tls"
        else smtplib.SMTP(settings.host, port, timeout=_TIMEOUT_SECONDS)
    ) as server:
        if settings.security == "starttls":
            server.starttls(context=context)
        if password := os.environ.get(PASSWORD):
            server.login(os.environ.get(USER) or parseaddr(settings.sender)[1], password)
        return list(server.send_message(message))


def _why(error: Exception) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            remedy = "For a private authority, set SSL_CERT_FILE."
            return f"its certificate is not trusted ({error.verify_message}). {remedy}"
        case (
            smtplib.SMTPAuthenticationError()
            | smtplib.SMTPSenderRefused(smtp_code=530)
            | UnicodeEncodeError()
        ):
            return f"the login failed. Check {USER} and {PASSWORD}."
        case smtplib.SMTPNotSupportedError():
            return f"{error} textgauge mails only over TLS."
        case smtplib.SMTPRecipientsRefused():
            return f"the server refused {', '.join(error.recipients)}."
        case smtplib.SMTPResponseException():
            return f"the server answered {error.smtp_code} {os.fsdecode(error.smtp_error)}"
    return f'{error}. Check [mail]; port 465 usually needs security = "tls".'
