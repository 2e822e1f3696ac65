"""`toolkit demo`."""

import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from toolkit.cli.options import with_options
from toolkit.settings import AllowWebColours, Shades


@with_options
def command(
    bundle: Annotated[
        Path | None,
        typer.Argument(metavar="[BUNDLE]", help="By default, the starter with example shades."),
    ] = None,
    shades: Shades = None,
    allow_web_colours: AllowWebColours = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a static site instead of serving it.")
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65_535, help="0 is any free port.")
    ] = 0,
    opens: Annotated[bool, typer.Option("--open/--no-open", help="Open it in a browser.")] = True,
) -> None:
    """Try a shade finder in your browser, with the camera or a photo."""
    from toolkit.shipping.demo import claim_site, demo_site, write_site
    from toolkit_export.base.console import printable, say
    from toolkit_export.run.web.server import Site, serving

    if out:
        claim_site(out)  # before any slow work
    files = demo_site(bundle, shades, allow_web_colours=allow_web_colours)
    if out:
        write_site(files, out)
        print(printable(f"Wrote {out}. Serve it over HTTPS, which the camera needs."))
        return
    with serving(Site(files), port=port) as url, suppress(KeyboardInterrupt):
        print(url, flush=True)
        say("The shade finder is served to this machine alone. Press Ctrl+C to stop.")
        if opens:
            webbrowser.open(url)
        while True:
            time.sleep(60)
