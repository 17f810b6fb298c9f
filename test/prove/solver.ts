/** Runs Z3. Its limits count steps and not seconds, so a proof goes the same way on any machine. */
import { init, type Z3_context } from 'z3-solver';

export type Answer = { kind: 'unsat' | 'unknown' } | { kind: 'sat'; model: Map<string, string> };

const { Z3, em } = await init();

const REWRITING = ['simplify', 'propagate-values', 'solve-eqs', 'simplify'];
const CIRCUIT = [
  'fpa2bv',
  'simplify',
  'ackermannize_bv',
  'propagate-values',
  'max-bv-sharing',
  'bit-blast',
  'aig',
  'sat',
];

/** `algebra` multiplies out, `circuit` searches over bits, and `arithmetic` reads integers or reals. */
const METHODS = {
  algebra: { tactics: [...REWRITING], settings: { som: true, flat: true, hoist_mul: false, mul2concat: false } },
  circuit: { tactics: [...REWRITING, ...CIRCUIT], settings: { bv_sort_ac: true } },
  arithmetic: { tactics: [...REWRITING, 'smt'], settings: {} },
  reals: { tactics: ['qfnra-nlsat'], settings: {} },
};

export type Method = keyof typeof METHODS;

/** A context is costly to make, and only gives its memory back when it is deleted. */
const PROBLEMS_PER_CONTEXT = 200;
let context: Z3_context | undefined;
let problems = 0;

function tacticFor(method: Method) {
  const held = (tactic) => {
    Z3.tactic_inc_ref(context, tactic);
    return tactic;
  };
  return METHODS[method].tactics
    .map((name) => held(Z3.mk_tactic(context, name)))
    .reduce((first, then) => held(Z3.tactic_and_then(context, first, then)));
}

export function solve(problem: string, method: Method, megasteps: number): Answer {
  if (problems++ % PROBLEMS_PER_CONTEXT === 0) {
    if (context) Z3.del_context(context);
    context = Z3.mk_context_rc(Z3.mk_config());
  }
  const solver = Z3.mk_solver_from_tactic(context, tacticFor(method));
  Z3.solver_inc_ref(context, solver);
  const params = Z3.mk_params(context);
  Z3.params_inc_ref(context, params);
  Z3.params_set_uint(context, params, Z3.mk_string_symbol(context, 'rlimit'), megasteps * 1e6);
  for (const [name, value] of Object.entries(METHODS[method].settings)) {
    Z3.params_set_bool(context, params, Z3.mk_string_symbol(context, name), value);
  }
  Z3.solver_set_params(context, solver, params);
  try {
    Z3.solver_from_string(context, solver, problem);
    const error = Z3.get_error_code(context);
    if (error !== 0) throw new Error(`${Z3.get_error_msg(context, error)}\n${problem}`);
    // The wrapper's own `solver_check` starts a thread for each call, which costs more than most proofs.
    const verdict = em._Z3_solver_check(context, solver);
    if (verdict !== 1) return { kind: verdict === -1 ? 'unsat' : 'unknown' };
    const text = Z3.model_to_string(context, Z3.solver_get_model(context, solver));
    const entries = [...text.matchAll(/^(.+) -> (.+)$/gm)];
    return { kind: 'sat', model: new Map(entries.map(([, name, value]) => [name.replaceAll('|', ''), value])) };
  } finally {
    Z3.solver_dec_ref(context, solver);
  }
}
