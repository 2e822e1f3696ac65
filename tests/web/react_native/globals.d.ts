// What React Native has beyond the language, as far as the package uses it.
// Signatures: src/types/globals.d.ts and Libraries/Utilities/Platform.d.ts in react-native 0.84.
declare function atob(text: string): string;
declare function btoa(text: string): string;
declare function fetch(
  url: string,
): Promise<{ ok: boolean; status: number; arrayBuffer(): Promise<ArrayBuffer> }>;
declare const console: { log(...values: unknown[]): void };
declare const performance: { now(): number };
interface URL {
  readonly href: string;
}
interface AbortSignal {
  readonly aborted: boolean;
  readonly reason?: undefined;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

declare module "react-native" {
  export const Platform:
    | { OS: "ios"; Version: string }
    | { OS: "android"; Version: number; constants: { Model: string } };
}

declare module "react-native-worklets" {
  export function scheduleOnRN<A extends unknown[]>(
    call: (...values: A) => void,
    ...values: A
  ): void;
}
