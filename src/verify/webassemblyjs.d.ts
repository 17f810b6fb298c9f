/** The parts of two untyped packages that the independent check uses. */
declare module '@webassemblyjs/ast' {
  export interface Signature {
    params: { valtype: string }[];
    results: string[];
  }

  export interface ImportDescription {
    type: string;
    signature?: Signature;
    valtype?: string;
    mutability?: string;
  }

  interface Nodes {
    ModuleImport: { module: string; name: string; descr: ImportDescription };
    ModuleExport: { name: string; descr: { exportType: string; id: { value: number } } };
    Func: { signature: Signature };
  }

  export interface Program {
    type: 'Program';
  }

  export function traverse(ast: Program, visitors: { [K in keyof Nodes]: (path: { node: Nodes[K] }) => void }): void;
}

declare module '@webassemblyjs/wasm-parser' {
  import type { Program } from '@webassemblyjs/ast';

  export function decode(bytes: Uint8Array, options: Record<string, boolean>): Program;
}
