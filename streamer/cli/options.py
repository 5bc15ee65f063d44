"""Turns sections of `Settings` into a command's flags and environment variables."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import Field, fields
from typing import Any

import click

from streamer.settings import Settings, variable

Command = Callable[..., Any]


def with_settings(*wanted: str) -> Callable[[Command], Command]:
    """Give a command the named sections or single settings, and pass it `settings: Settings`.

    With "logs" among them, logging is set up too.
    """
    chosen = [each for each in fields(Settings) if {each.name, each.metadata["section"]} & set(wanted)]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def call(**arguments: Any) -> Any:
            settings = Settings(**{each.name: _take(each, arguments) for each in chosen})
            if "logs" in wanted:
                from streamer import logs

                logs.configure(settings)
            return command(settings=settings, **arguments)

        for declared in reversed([option for each in chosen for option in _options(each)]):
            declared(call)
        return call

    return decorate


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _options(setting: Field[Any]) -> Iterator[Callable[[Command], Command]]:
    name, about = setting.name, setting.metadata
    option = functools.partial(click.option, show_envvar=True)
    yield option(
        flag(name),
        envvar=variable(name),
        type=about["type"],
        default=setting.default,
        multiple=isinstance(setting.default, tuple),
        show_default=bool(setting.default),
        help=about["help"],
    )
    if about["secret"]:
        twin = f"{name}_file"
        yield option(flag(twin), envvar=variable(twin), type=click.File(), help="The same, read from a file.")


def _take(setting: Field[Any], arguments: dict[str, Any]) -> Any:
    value = arguments.pop(setting.name)
    if setting.metadata["secret"] and (file := arguments.pop(f"{setting.name}_file")):
        return file.read().rstrip("\r\n")
    return value
