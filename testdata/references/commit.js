// Runs the steps on standard input against an Icechunk repository in a folder. See make.py.
const fs = require("fs");
const path = require("path");
const { Repository, Storage } = require("@earthmover/icechunk");

const job = JSON.parse(fs.readFileSync(0));
const stamp = { etag: "0" };

function load(key) {
  const file = path.join(job.folder, key);
  if (!fs.existsSync(file)) throw new Error(`ObjectNotFound: ${key}`);
  return fs.readFileSync(file);
}

function save(key, data) {
  const file = path.join(job.folder, key);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, data);
  return { kind: "updated", newVersion: stamp };
}

// The WebAssembly build has no storage on disk of its own.
const storage = Storage.newCustom({
  canWrite: async () => true,
  putObject: async (_, args) => save(args.path, args.data),
  copyObject: async (_, args) => save(args.to, load(args.from)),
  getObjectRange: async (_, args) => ({ data: load(args.path).subarray(args.rangeStart ?? 0, args.rangeEnd ?? undefined), version: stamp }),
  getObjectConditional: async (_, args) => ({ kind: "modified", data: load(args.path), newVersion: stamp }),
  getObjectLastModified: async () => new Date(),
  listObjects: async () => [],
  deleteBatch: async () => ({ deletedObjects: 0, deletedBytes: 0 }),
});

async function main() {
  const repo = await Repository.openOrCreate(storage, job.config, job.version);
  let head;
  for (const step of job.steps) {
    if (step.branch !== "main") await repo.createBranch(step.branch, head);
    const session = await repo.writableSession(step.branch);
    for (const [key, hex] of step.set) await session.store.set(key, Buffer.from(hex, "hex"));
    for (const key of step.remove) await session.store.delete(key);
    head = await session.commit(step.message);
    for (const tag of step.tags) await repo.createTag(tag, head);
  }
  await repo.deleteTag("withdrawn");
}

main().then(() => process.exit(0), (error) => { console.error(error); process.exit(1); });
