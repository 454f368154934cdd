"""The `medkeys` command. Each module in `commands/` holds one `command`, and imports its work lazily."""

import importlib
import os
import pkgutil
import sys

import click

from medkeys.cli import commands
from medkeys.errors import MedkeysError, checkout_needed
from medkeys.system.extras import missing_extra
from medkeys.system.home import project
from medkeys.system.progress import show_notices

_WITHOUT_PLATFORM = ("evaluate", "export", "learn", "read", "search", "serve", "setup", "tag", "train")
_IN_CHECKOUT = ("prune", "rebuild", "retrain")


class _Commands(click.Group):
    """The modules of `commands/` as subcommands. An expected error ends in a message, not a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (MedkeysError, ModuleNotFoundError, OSError) as error:
            explained = _explain(error, ctx.invoked_subcommand)
            click.echo(f"medkeys: {explained}", err=True)
            sys.exit(explained.exit_status)


def _explain(error: MedkeysError | ModuleNotFoundError | OSError, command: str | None) -> MedkeysError:
    if isinstance(error, OSError):
        return MedkeysError(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    if isinstance(error, ModuleNotFoundError):
        if command in _IN_CHECKOUT and not project():
            return checkout_needed()  # the extra is large, and would not be enough
        if explained := missing_extra(error, needs_platform=command not in _WITHOUT_PLATFORM):
            return explained
        raise error
    return error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="medkeys")
def cli() -> None:
    """Keyphrases and MeSH headings for biomedical abstracts."""
    show_notices()


def main() -> None:
    """The console script."""
    # Output is UTF-8 whatever the locale, as JSON Lines must be.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # pydantic would look for plugins in every installed package, which takes a twentieth of a short run.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    cli(prog_name="medkeys")
