"""`toolkit cache`."""

import typer

app = typer.Typer(
    help="Show or delete the aligned faces and converted models that are kept between runs.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command("list")
def list_command() -> None:
    """Show what is kept of people's photos and of models, and where."""
    from toolkit.data.cache import cache_usage
    from toolkit_export.base.console import printable

    for usage in cache_usage():
        print(printable(str(usage)))


@app.command("clear")
def clear_command() -> None:
    """Delete all of it, for when someone withdraws consent. Installed lanes stay."""
    from toolkit.data.cache import clear_cache
    from toolkit_export.base.console import printable

    for usage in clear_cache():
        print(printable(f"Deleted {usage}"))
