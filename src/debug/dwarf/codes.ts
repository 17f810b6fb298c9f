/** The numbers of DWARF 5, section 7, that both reading and writing need. */

export const Tag = { compileUnit: 0x11, inlinedSubroutine: 0x1d, subprogram: 0x2e } as const;

export const Attribute = {
  name: 0x03,
  stmtList: 0x10,
  lowPc: 0x11,
  highPc: 0x12,
  compDir: 0x1b,
  inline: 0x20,
  producer: 0x25,
  abstractOrigin: 0x31,
  specification: 0x47,
  ranges: 0x55,
  callColumn: 0x57,
  callFile: 0x58,
  callLine: 0x59,
  linkageName: 0x6e,
  strOffsetsBase: 0x72,
  addrBase: 0x73,
  rnglistsBase: 0x74,
} as const;

export const LineOp = {
  extended: 0,
  copy: 1,
  advancePc: 2,
  advanceLine: 3,
  setFile: 4,
  setColumn: 5,
  constAddPc: 8,
  fixedAdvancePc: 9,
} as const;

export const ExtendedOp = { endSequence: 1, setAddress: 2 } as const;
