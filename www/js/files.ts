// Turns a drop, or the choice in a file dialog, into a list of files.
import type { Dropped, Listed } from "./messages.js";

/** The engine skips these anyway, and listing them can take minutes. */
const HUGE_FOLDERS = [".git", ".terraform", ".terragrunt-cache", "node_modules"];

export function chosen(files: File[]): Dropped[] {
  const folder = files[0]?.webkitRelativePath.split("/")[0];
  if (!folder) return files.map((file) => ({ path: file.name, file }));
  return [
    { path: folder, files: files.map((file) => ({ path: file.webkitRelativePath.slice(folder.length + 1), file })) },
  ];
}

async function entriesOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const entries: FileSystemEntry[] = [];
  // Chromium returns at most 100 entries from each call.
  for (;;) {
    const more = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (more.length === 0) return entries;
    entries.push(...more);
  }
}

async function walk(folder: FileSystemDirectoryEntry, prefix: string, found: (file: Listed) => void): Promise<void> {
  const entries = await entriesOf(folder).catch(() => undefined);
  // A folder that cannot be listed may hold a plan, so it becomes a failed root instead of vanishing.
  if (entries === undefined)
    return found({ path: `${prefix}plan.json`, file: "the browser could not list its folder" });
  const visit = async (entry: FileSystemEntry): Promise<void> => {
    const path = prefix + entry.name;
    if (entry.isDirectory)
      return HUGE_FOLDERS.includes(entry.name) ? undefined : walk(entry as FileSystemDirectoryEntry, `${path}/`, found);
    const file = new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    found({ path, file: await file.catch(() => "the browser could not open it") });
  };
  await Promise.all(entries.map(visit));
}

/** Must be called during the event, after which the browser empties `transfer`. */
export function dropped(transfer: DataTransfer, onListed: () => void): Promise<Dropped[]> {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const list = async (item: DataTransferItem): Promise<Dropped> => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    if (!entry?.isDirectory)
      return { path: file?.name ?? entry?.name ?? "a file", file: file ?? "the browser could not open it" };
    const files: Listed[] = [];
    await walk(entry as FileSystemDirectoryEntry, "", (listed) => {
      files.push(listed);
      onListed();
    });
    return { path: entry.name, files: files.toSorted((a, b) => (a.path < b.path ? -1 : 1)) };
  };
  return Promise.all(items.map(list));
}
