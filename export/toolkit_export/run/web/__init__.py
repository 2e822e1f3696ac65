"""Model files in a browser: the runtime, the engine around it, and the page that lanes open."""
