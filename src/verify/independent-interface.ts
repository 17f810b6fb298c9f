/** A second reading of imports and exports, by webpack's parser, so that a fault in our decoder cannot hide itself. */
import type { Signature } from '@webassemblyjs/ast';
import { MODULE_HEADER, SectionId, splitSections } from '../wasm/sections.js';
import { type Interface, importName } from './interface.js';

/** The rest have no bearing on the interface, and the parser misreads their newer forms or prints warnings on them. */
const INTERFACE_SECTIONS: readonly number[] = [
  SectionId.type,
  SectionId.import,
  SectionId.function,
  SectionId.table,
  SectionId.memory,
  SectionId.global,
  SectionId.export,
];

function describe({ params, results }: Signature): string {
  return `${params.map(({ valtype }) => valtype)} -> ${results}`;
}

/** Throws where the parser cannot read the module, as with most proposals after WebAssembly 2.0. */
export async function independentInterfaceOf(bytes: Uint8Array): Promise<Interface> {
  // Only one thread needs the parser, and it loads while the compressors run.
  const { traverse } = await import('@webassemblyjs/ast');
  const { decode } = await import('@webassemblyjs/wasm-parser');
  const sections = splitSections(bytes).filter(({ id }) => INTERFACE_SECTIONS.includes(id));
  const ast = decode(Buffer.concat([MODULE_HEADER, ...sections.map(({ whole }) => whole)]), {
    ignoreCodeSection: true,
    ignoreDataSection: true,
    ignoreCustomNameSection: true,
  });
  const found: Interface = { imports: [], exports: [] };
  const functionTypes: string[] = [];
  // The parser puts imports before functions, and exports last.
  traverse(ast, {
    ModuleImport({ node }) {
      const { type, signature, valtype, mutability } = node.descr;
      if (signature) functionTypes.push(describe(signature));
      found.imports.push([importName(node), signature ? describe(signature) : String([type, valtype, mutability])]);
    },
    Func: ({ node }) => functionTypes.push(describe(node.signature)),
    ModuleExport({ node }) {
      const { exportType, id } = node.descr;
      found.exports.push([JSON.stringify(node.name), exportType === 'Func' ? functionTypes[id.value] : exportType]);
    },
  });
  return found;
}
