// Runs the self-test.
import { answer } from "./calls.js";
import { measure } from "./measure.js";

export const handlers = () => ({ measure });

answer(handlers);
