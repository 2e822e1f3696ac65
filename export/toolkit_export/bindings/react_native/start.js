import { Calls } from "../engine/calls.js";
import { handlers } from "./worker.js";

export const startWorker = () => new Calls(handlers());
