// Builds a report from dropped plans, and from those that it already has.
import {
  buildReport,
  readReport,
  TerragucciError,
  type Built,
  type Input,
  type PathInput,
  type Progress,
} from "@intentius/terragucci";
import type { Dropped, Kept, Listed, Shown, Source } from "./messages.js";

const CONFIG = /^terragucci\.(ya?ml|json)$/;
const MAX_FILE_BYTES = 2 ** 30;

export type OnProgress = (progress: Progress) => void;

/** The first read puts a copy in the place of the file on disk. */
export function read(listed: Listed): ArrayBuffer {
  const { file } = listed;
  if (typeof file === "string") throw new Error(file);
  if (file.size > MAX_FILE_BYTES) throw new Error("this holds more than 1 GiB, the limit for one input");
  const bytes = new FileReaderSync().readAsArrayBuffer(file);
  if (file instanceof File) listed.file = new Blob([bytes]);
  return bytes;
}

function configsIn(dropped: Dropped[]): Listed[] {
  return dropped.flatMap((one) => ("files" in one ? one.files : [one])).filter(({ path }) => CONFIG.test(path));
}

function onlyConfig(configs: Listed[]): Listed | undefined {
  if (new Set(configs.map((config) => new TextDecoder().decode(read(config)))).size > 1)
    throw new TerragucciError("config", "there are several config files", "drop only one terragucci.yml");
  return configs[0];
}

function stemOf(one: Dropped): string {
  return "files" in one ? one.path : one.path.replace(/\..*/, "") || one.path;
}

/** Gives each of `added` a name that no input and no root has. */
function prefixed(added: Kept[], { inputs, edits }: Source): Kept[] {
  const renamed = edits.flatMap((renames) => Object.values(renames));
  const taken = new Set([...inputs.map(({ dropped, prefix }) => prefix ?? stemOf(dropped)), ...renamed]);
  return added.map((kept) => {
    let prefix = stemOf(kept.dropped);
    for (let copy = 2; taken.has(prefix); copy++) prefix = `${stemOf(kept.dropped)}-${copy}`;
    taken.add(prefix);
    return { ...kept, prefix };
  });
}

function lazy(listed: Listed): PathInput {
  return { path: listed.path, content: () => read(listed) };
}

function reportOn({ inputs, config, edits }: Source, onProgress: OnProgress): Built {
  const input = ({ dropped, prefix, wasAlone }: Kept): Input => {
    if (!("files" in dropped)) return prefix === undefined ? lazy(dropped) : { ...lazy(dropped), root: prefix };
    // Among other inputs, the plan at the top of a folder would take that folder's name.
    return { path: wasAlone && inputs.length > 1 ? "" : dropped.path, root: prefix, files: dropped.files.map(lazy) };
  };
  const options = { config: config && read(config), rename: edits.at(-1), storePlans: false, onProgress };
  try {
    return buildReport(inputs.map(input), options);
  } catch (error) {
    const files = inputs.flatMap(({ dropped }) => ("files" in dropped ? dropped.files : []));
    if (
      error instanceof TerragucciError &&
      error.code === "no-input" &&
      files.some(({ path }) => path.endsWith("/report.json"))
    )
      throw new TerragucciError(error.code, error.message, "to open the reports in there, drop one or two of them");
    throw error;
  }
}

/** The new inputs keep their roots' own names, unless one of those is taken. */
function withAdded(source: Source, added: Dropped[], onProgress: OnProgress): [Source, Built] {
  const wasAlone = source.inputs.length + added.length === 1;
  const plain = added.map((dropped) => ({ dropped, prefix: undefined, wasAlone }));
  const attempt = (kept: Kept[]): [Source, Built] => {
    const whole = { ...source, inputs: [...source.inputs, ...kept] };
    return [whole, reportOn(whole, onProgress)];
  };
  try {
    return attempt(plain);
  } catch (error) {
    const mayCollide = error instanceof TerragucciError && ["duplicate-root", "config"].includes(error.code);
    if (!mayCollide || wasAlone || added.length === 0) throw error;
    const [whole, result] = attempt(prefixed(plain, source));
    result.warnings.unshift(
      "some roots have the same names, so each root starts with its folder's or its file's. To compare two runs, drop one after the other",
    );
    return [whole, result];
  }
}

export function built(earlier: Source | undefined, dropped: Dropped[], onProgress: OnProgress): Shown {
  const { inputs = [], edits = [] } = earlier ?? {};
  const configs = configsIn(dropped);
  const config = onlyConfig(earlier?.config ? [earlier.config, ...configs] : configs);
  const added = dropped.filter((one) => "files" in one || !configs.includes(one));
  const given = [...inputs.map((kept) => kept.dropped), ...added];
  const [first, ...others] = given.map(({ path }) => path);
  if (first === undefined)
    throw new TerragucciError("no-input", "this is only a config", "drop it together with the plans");
  const name = others.length > 0 ? `${first} and ${others.length} more` : first;
  const [source, { report, warnings }] = withAdded({ inputs, config, edits }, added, onProgress);
  if (given.some((one) => "files" in one && one.files.some(({ path }) => path === "report.json")))
    warnings.push("this report is made from the folder's plans, and not from its report.json, which may be older");
  return { report: { name: config ? `${name}, with ${config.path}` : name, json: report.json }, warnings, source };
}

/**
 * Builds the other side of a comparison with the config and the new names of `like`. A root that `like` leaves out is
 * not left out here, since these plans have not been seen.
 */
export function builtLike(like: Source | undefined, dropped: Dropped[], onProgress: OnProgress): Shown {
  const renames = Object.entries(like?.edits.at(-1) ?? {}).filter(([, name]) => name !== null);
  const config = configsIn(dropped).length > 0 ? undefined : like?.config;
  const shown = built({ inputs: [], config, edits: [Object.fromEntries(renames)] }, dropped, onProgress);
  // A name that no root has taken must not pass to one that is added later.
  const { roots } = readReport(shown.report.json).data;
  const used = renames.filter(([, name]) => roots.some(({ path }) => path === name));
  if (shown.source) shown.source.edits = used.length > 0 ? [Object.fromEntries(used)] : [];
  return shown;
}
