/** Does the prover's jobs in a process of its own, one at a time. */
import { instancesOf, type Rule } from '#src/combine/language/rule.js';
import { RULES } from '#src/combine/rules/index.js';
import { REFERENCE_RULES } from '#src/combine/rules/reference.js';
import { prove } from './prove.js';
import { checkReferenceModel, proveOfReferences } from './references.js';
import { checkSelf } from './self-check.js';
import { SPELLINGS } from './spellings.js';
import { TESTED_ONLY, testOnEngine } from './tested-only.js';
import { checkDemands, checkFacts, checkImplications } from './transfers.js';

export type Job = { rule: string; text: string } | 'the prover itself' | 'the analyses' | 'the spellings';

function problemsOf(rule: Rule, text: string): string[] {
  for (const instance of instancesOf(rule, text)) {
    const problem = TESTED_ONLY.includes(rule.name) ? testOnEngine(instance) : prove(instance);
    if (problem) return [`${text}\n    at ${instance.shape.name}: ${problem}`];
  }
  return [];
}

function problemsWith(job: Job): string[] {
  if (job === 'the prover itself') return [...checkSelf(), ...checkReferenceModel()];
  if (job === 'the analyses')
    return [checkFacts(2, true), checkFacts(4, false), checkImplications(), checkDemands()].filter(Boolean);
  if (job === 'the spellings') return SPELLINGS.flatMap((rule) => rule.texts.flatMap((text) => problemsOf(rule, text)));
  if (job.rule in REFERENCE_RULES) {
    const problem = proveOfReferences(job.text);
    return problem ? [`${job.text}\n    ${problem}`] : [];
  }
  return problemsOf(
    RULES.find(({ name }) => name === job.rule),
    job.text,
  );
}

process.on('message', (job: Job) => {
  try {
    process.send(problemsWith(job));
  } catch (error) {
    process.send([error.message]);
  }
});
process.send([]);
