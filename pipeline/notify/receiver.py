"""Choose from the URL how to deliver a message: through the Apprise library, or as a POST of our own JSON."""

from pipeline.notify.addresses import apprise_url
from pipeline.notify.failures import VARIABLE
from pipeline.notify.service import Service
from pipeline.notify.webhook import Webhook
from schemas.errors import UsageError

# Both have `url`, which is a secret; `preview`, which returns as JSON what would be sent; and `deliver`, which raises
# DeliveryError unless the message was accepted.
Receiver = Service | Webhook


def receiver_at(url: str) -> Receiver:
    url = url.strip()
    if not url:
        raise UsageError(f"set {VARIABLE} to the URL of an incoming webhook, or to an Apprise URL")
    service_url = apprise_url(url)
    return Service(url, service_url) if service_url else Webhook(url)
