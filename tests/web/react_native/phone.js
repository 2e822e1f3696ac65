// Runs an app's bundle with no globals but React Native's, and stands in for its native modules.
// Python, at the other end of stdin and stdout, sends scripts and runs the model files.
import { readFileSync, readSync, writeFileSync } from "node:fs";
import { constants, createContext, runInContext } from "node:vm";

const send = (message) => writeFileSync(1, `${JSON.stringify(message)}\n`);
const chunk = Buffer.alloc(1 << 16);

function receive() {
  let line = "";
  while (!line.endsWith("\n")) {
    line += chunk.toString("latin1", 0, readSync(0, chunk) || process.exit());
  }
  return JSON.parse(line);
}

function ask(message) {
  send(message);
  return receive();
}

const text = (buffer) => Buffer.from(buffer).toString("base64");

// As cpp/HybridTfliteModel.cpp in react-native-fast-tflite: tensors go by position, inputs are
// copied at once, and every run gives the same output buffers.
function createModel(content, delegates) {
  const { model, inputs, outputs } = ask({ create: text(content) });
  const buffers = outputs.map(({ shape }) => new ArrayBuffer(shape.reduce((a, b) => a * b, 4)));
  async function run(given) {
    for (const [i, output] of ask({ model, run: given.map(text) }).entries()) {
      new Uint8Array(buffers[i]).set(Buffer.from(output, "base64"));
    }
    return buffers;
  }
  return { delegates, inputs, outputs, run, dispose: () => ask({ model }) };
}

const library = new URL("../../../node_modules/react-native-fast-tflite/", import.meta.url);
const { autolinking } = JSON.parse(readFileSync(new URL("nitro.json", library)));

const phone = Object.assign(createContext(constants.DONT_CONTEXTIFY), {
  ...{ atob, btoa, fetch, performance },
  Platform: { OS: "android", Version: 36, constants: { Model: "Pixel 9" } },
  NitroModules: {
    createHybridObject: (name) => autolinking[name] && { TfliteModule: { createModel } }[name],
    createNativeArrayBuffer: (size) => new ArrayBuffer(size),
  },
});
runInContext(readFileSync(process.argv[2], "utf8"), phone);

for (;;) {
  const { script, argument } = receive();
  send({ value: await runInContext(script, phone)(argument) });
}
