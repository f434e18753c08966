import { bytes, checkKeys, checkType, digestKey, environment, list, refuse, texts, time } from "./arguments.js";
import { documentOf } from "./document.js";
import { withEngine } from "./engine.js";
import { TerragucciError } from "./error.js";
import type { BuildOptions, Built, Input, Progress, Source } from "./types.js";

const OPTIONS = [
  "run",
  "config",
  "forge",
  "secrets",
  "env",
  "digestKey",
  "expected",
  "rename",
  "since",
  "storePlans",
  "onFile",
  "onProgress",
];
const FACTS = [
  "project",
  "commit",
  "base",
  "stage",
  "started",
  "finished",
  "pull_request",
  "job_url",
  "commit_url",
  "pull_request_url",
  "report_url",
];

/** The inputs without their contents, which the engine asks for by number. */
function describe(inputs: Iterable<Input>): { described: object[]; sources: Source[]; paths: string[] } {
  const sources: Source[] = [];
  const paths: string[] = [];
  const add = (content: Source, name: string | undefined): string => {
    if (typeof name !== "string")
      refuse("a file has no `path`", "give each one its path, or with `root` the name of its root");
    sources.push(
      typeof content === "function" || typeof content === "string" ? content : bytes(content, `the content of ${name}`),
    );
    paths.push(name);
    return name;
  };
  const described = list(inputs, "`inputs`").map((input) => {
    checkKeys(input, "an input", ["path", "root", "content", "files"]);
    const { path } = input;
    const root = "root" in input ? input.root : undefined;
    for (const name of [path, root]) checkType(name, "string", "the `path` or `root` of an input");
    if ("files" in input)
      return { path, root, files: list(input.files, "`files`").map((file) => add(file?.content, file?.path)) };
    add(input.content, path ?? root);
    return { path, root };
  });
  return { described, sources, paths };
}

/**
 * Builds the report on plans, streams or Puppet runs. An input that cannot be read becomes a failed root; it throws
 * only when none can be read, or two stand for one root. It is synchronous: in a page, call it from a worker.
 */
export function buildReport(inputs: Iterable<Input>, options: BuildOptions = {}): Built {
  checkKeys(options, "`options`", OPTIONS);
  const { run = {} } = options;
  checkKeys(run, "`run`", FACTS);
  const onFile = checkType(options.onFile, "function", "`onFile`");
  const onProgress = checkType(options.onProgress, "function", "`onProgress`");
  const { described, sources, paths } = describe(inputs);
  const finished = run.finished === undefined ? undefined : time(run.finished, "`run.finished`");
  for (const name of FACTS.filter((fact) => fact !== "started" && fact !== "finished")) {
    checkType(run[name as keyof typeof run], "string", `\`run.${name}\``);
  }
  const settings = {
    inputs: described,
    run: { ...run, started: time(run.started ?? new Date(), "`run.started`") },
    forge: checkType(options.forge, "string", "`forge`"),
    env: Object.entries(environment(options)).filter(([, value]) => typeof value === "string"),
    secrets: texts(options.secrets ?? [], "`secrets`"),
    digestKey: digestKey(options),
    expected: texts(options.expected ?? [], "`expected`"),
    renamed: Object.entries(options.rename ?? {})
      .filter(([, name]) => name !== undefined)
      .map(([root, name]) => [root, checkType(name ?? undefined, "string", "a name in `rename`")]),
    since: options.since === undefined ? undefined : time(options.since, "`since`"),
    storePlans: checkType(options.storePlans, "boolean", "`storePlans`") ?? true,
    wantsFiles: onFile !== undefined,
  };
  let json = "";
  const caller = {
    read(number: number): Uint8Array {
      const source = sources[number] ?? "";
      try {
        return bytes(typeof source === "function" ? source() : source, "the content");
      } catch (error) {
        const hint = error instanceof TerragucciError && error.hint ? `; ${error.hint}` : "";
        throw (error instanceof Error ? error.message : String(error)) + hint;
      }
    },
    store(path: string, text: string): void {
      if (path === "report.json") json = text;
      onFile?.(path, text);
    },
    progress: (phase: Progress["phase"], done: number, total: number): void => onProgress?.({ phase, done, total }),
    finished: (): string => finished ?? new Date().toISOString(),
  };
  const config = options.config === undefined ? undefined : bytes(options.config, "`config`");
  const warnings = withEngine((engine) => engine.build(settings, config, caller));
  const unused = config === undefined && paths.find((path) => /(^|[\\/])terragucci\.(ya?ml|json)$/.test(path));
  if (unused) warnings.push(`${unused} was not used as the config, so what it hides is not hidden`);
  return { report: documentOf(json), warnings };
}
