"""Expected failures of the service. Each message names the cause and what to change."""

from absa_model.errors import AbsaError


class SettingsError(AbsaError):
    """Trying again cannot help: a setting, a credential or a permission has to change."""


class BrokerError(AbsaError):
    """Kafka failed in a way that may pass. The client that raised it must be closed and made anew."""


class StoreError(AbsaError):
    """Redis failed. Tagging goes on without it."""


class StoreRefused(StoreError):
    """Redis and our credentials or certificates do not agree. At start-up, that is a wrong setting."""


class BadRecord(AbsaError):
    """A record that becomes a dead letter. `reason` is one of a few fixed words; the message is the detail.

    Neither may quote the record's values, since both reach the log.
    """

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
