// One pull request over an estate in which no two roots are built alike, made from the example fleet's real objects.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fixture } from "../browser/support.mjs";
import { write } from "./inputs.mjs";

const ENVIRONMENTS = ["dev", "staging", "prod"];
const NAMES = (
  "alerts archive assets audit billing catalog checkout coupons docs events exports geo identity invoices " +
  "journal labels mailer maps offers profile ratings refunds returns reviews routing scheduler stock support"
).split(" ");

const plan = JSON.parse(readFileSync(fixture("terraform/fleet/before/envs/dev/payments/plan.json"), "utf8"));
// The emulator that planned them drops a bucket's tags.
const service = plan.resource_changes.filter((element) => element.type !== "aws_s3_bucket");

/** Repeatable numbers below a bound. */
function dice(seed) {
  let state = Math.imul(seed + 1, 2654435761);
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % bound;
  };
}

const someNames = (roll, count) => [...new Set(Array.from({ length: count }, () => NAMES[roll(NAMES.length)]))];

/** An object of the example, with the names and the secret of another owner, and with its cost centre moving. */
function owned(element, environment, name, root, centre) {
  const copy = JSON.parse(
    JSON.stringify(element)
      .replace(/\bdev\b/g, environment)
      .replace(/\bpayments\b/g, name)
      .replace(/CANARY-[\w-]+/g, `CANARY-${root}-mixed`),
  );
  if (copy.change.before.tags_all) {
    copy.change.before.tags_all.CostCenter = "platform";
    copy.change.after.tags_all.CostCenter = centre;
  }
  return copy;
}

/** The module's new version lands in each of its calls, and the cost centre everywhere. Three roots have a mistake. */
export function mixed(folder, roots, amended = 0) {
  const centre = amended ? "commerce" : "retail";
  for (let n = 0; n < roots; n++) {
    const [roll, environment] = [dice(n), ENVIRONMENTS[n % 3]];
    const calls = someNames(roll, n < 3 ? 1 : roll(4)).flatMap((call) =>
      service.map((element) => ({
        ...owned(element, environment, call, n, centre),
        address: element.address.replace("module.service", `module.${call}`),
        module_address: `module.${call}`,
      })),
    );
    const tagged = service.filter((element) => element.change.before.tags_all);
    const loose = someNames(roll, 1 + roll(6)).map((name) => {
      const { type, change, mode } = owned(tagged[roll(tagged.length)], environment, name, n, centre);
      change.after = { ...change.before, tags_all: { ...change.before.tags_all, CostCenter: centre } };
      change.after_unknown = {};
      return { address: `${type}.${name}`, mode, type, name, change };
    });
    const changeOf = (type) => calls.find((element) => element.type === type).change;
    if (n === 0) changeOf("aws_sqs_queue").after.message_retention_seconds = 129600;
    if (n === 1) changeOf("aws_security_group").after.ingress[0].cidr_blocks = ["0.0.0.0/0"];
    if (n === 2) Object.assign(loose[0].change, { actions: ["delete"], after: null, after_sensitive: false });
    const text = JSON.stringify({
      format_version: "1.2",
      terraform_version: plan.terraform_version,
      resource_changes: [...calls, ...loose],
    });
    write(join(folder, environment, `${NAMES[roll(NAMES.length)]}-${n}`), "plan.json", text);
  }
}
