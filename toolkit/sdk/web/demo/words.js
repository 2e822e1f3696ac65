// What the page says beyond index.html and the package's own messages.

/** Titles and texts. */
export const MESSAGES = /** @type {const} */ ({
  loading: ["Getting ready", "The shade finder is loading. It runs on your own device."],
  asking: ["Allow the camera", "Your browser may ask first. Nothing is recorded or sent."],
  reading: ["Reading your photo", "It stays on your device."],
  stalled: ["The download has stalled", "Check your connection. You can wait, or try again."],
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
});

/** @type {Record<string, readonly [title: string, text: string] | undefined>} */
export const REFUSED = {
  no_face: ["No face was found", "Use a photo from the front, with your whole face close by."],
  eye_outside: ["The face is cut off", "Use a photo that shows your whole face."],
  too_small: ["The face is too small", "Use a closer photo, or this one at its full size."],
  no_colour: ["The photo has no colour", "Use a colour photo, without a filter."],
  cheeks_covered: ["The cheeks look covered", "Use a photo without a mask or a hand on them."],
};

export const UNREADABLE = "That file cannot be read";

export const WAYS_BACK = { toStart: "Cancel", toFirst: "Back to my first result" };

export const CAMERA_TITLES = { alone: "Look at the camera", withPaper: "Hold up the paper" };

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
  holdPaper: "Fill the box, then press the button.",
  reference_outside: "Hold the paper in the box.",
  reference_too_small: "This camera's picture is too small. Use a photo.",
  reference_on_face: "Keep your face in the oval, clear of the box.",
  reference_clipped: "The paper is too bright. Show more of the sheet, or find softer light.",
  reference_too_dark: "Fill the box with the paper, and face a window or a lamp.",
  reference_uneven: "Fill the box with flat paper, free of fingers and shadows.",
  reference_mismatched: "Fill the box with white paper.",
  severalFaces: "One face at a time, please.",
  disagree: "Keep to one face, in steady light.",
  frozen: "The camera's picture has stopped.",
};

/** @type {Record<string, string | undefined>} Why a spot in a photo cannot serve as the paper. */
export const SPOTS = {
  reference_on_face: "That spot is on your face, or too near it. Choose one on the paper.",
  reference_clipped:
    "The paper is too bright to measure. Take another photo, and tap the paper on your camera's " +
    "screen first, so that the picture dims.",
  reference_too_dark: "That spot is too dark. Choose one on the paper, or take a brighter photo.",
  reference_uneven: "That spot is not plain. Choose one with no edge, finger or shadow in it.",
  reference_mismatched: "That does not look like white paper. Choose a spot on the sheet.",
};

export const POINTING = {
  /** @type {(across: string, down: string) => string} */
  place: (across, down) => `${across}% across, ${down}% down`,
};

export const RESULT = {
  sure: "Not quite you? Slide to adjust the colour.",
  unsure: "Your colour was hard to read. Slide until it looks like your skin in daylight.",
  severalFaces: "There are several faces. This is the largest.",
  disagree: "The camera saw very different colours. Try again alone, in steady light.",
  unsettled: "The reading had not settled. Steadier light may give a better one.",
  nothingClose: "No shade in this range is close. These come nearest.",
  webColours: "These shades were not measured: they are web colours, so the matches will be off.",
  noShades: "No shades have been added to this shade finder yet.",
  best: "Best match",
  nearest: "Nearest",
  cooler: "Cooler",
  warmer: "Warmer",
  close: "Close",
  far: "Further off",
  unmoved: "As estimated",
  reset: "Reset to the estimate",
  bestShade: "Best shade",
  allShades: (/** @type {number} */ count) => `All shades (${count})`,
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
    "read dark skin a little too light.",
  trained: "This is an estimate from a photo. Light and make-up can change it.",
};
