export * from "./bindings/api.js";
