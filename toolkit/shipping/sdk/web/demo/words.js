// What the page says beyond index.html and the package's own messages.

/** Titles and texts. */
export const MESSAGES = /** @type {const} */ ({
  loading: ["Getting ready", "The shade finder is loading. It runs on your own device."],
  asking: ["Allow the camera", "Your browser may ask first. Nothing is recorded or sent."],
  reading: ["Reading your photo", "It stays on your device."],
  notLoaded: ["The shade finder did not load", "Check your connection, and try again."],
  denied: [
    "The camera is blocked",
    "Allow it in your browser's settings for this site, or choose a photo instead.",
  ],
  noCamera: ["No camera was found", "Connect one, or choose a photo instead."],
  insecure: ["The camera needs a secure page", "Open this page over HTTPS, or choose a photo."],
  busy: [
    "The camera is not available",
    "Close any other app that uses it and try again, or choose a photo instead.",
  ],
  failed: ["Something went wrong", "Try again, or use another browser."],
  no_face: ["No face was found", "Use a photo from the front, with your whole face close by."],
  eye_outside: ["The face is cut off", "Use a photo that shows your whole face."],
  too_small: ["The face is too small", "Use a closer photo, or this one at its full size."],
  no_colour: ["The photo has no colour", "Use a colour photo, without a filter."],
  cheeks_covered: ["The cheeks look covered", "Use a photo without a mask or a hand on them."],
});

export const UNREADABLE = "That file cannot be read";

/** What to do in front of the camera. */
export const HINTS = {
  starting: "Starting the camera…",
  good: "Good. Hold still.",
  no_face: "Bring your face into the oval.",
  eye_outside: "Bring your whole face into the oval.",
  too_small: "Move closer.",
  no_colour: "Turn off any filter or coloured light.",
  cheeks_covered: "Uncover your cheeks.",
  too_dark: "It is too dark. Face a window or a lamp.",
  clipped: "It is too bright. Move out of direct light.",
};

export const RESULT = {
  sure: "Not quite you? Slide to adjust the colour.",
  unsure: "This one is hard to tell. Slide until the colour matches your skin.",
  severalFaces: "There are several faces. This is the largest.",
  unsettled: "The reading had not settled. Steadier light may give a better one.",
  nothingClose: "No shade in this range is close. These come nearest.",
  webColours: "These shades were not measured: they are web colours, so the matches will be off.",
  noShades: "No shades have been added to this shade finder yet.",
  best: "Best match",
  close: "Close",
  far: "Further off",
  unmoved: "As estimated",
  bestShade: "Best shade",
};

/** The slider's ends, by the part of L*a*b* that it changes most: less of it, then more. */
export const ENDS = {
  l: ["Deeper", "Lighter"],
  a: ["Less rosy", "Rosier"],
  b: ["Cooler", "Warmer"],
};

export const CAVEATS = {
  starter:
    "This demo uses the starter model. Its accuracy on real photos is unmeasured, and it can " +
    "read dark skin too light.",
  trained: "This is an estimate from a photo. Light and make-up can change it.",
};
