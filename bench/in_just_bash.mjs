// Runs one call in just-bash, with its limits raised, and prints the result as JSON.
import { Bash, OverlayFs } from "just-bash";

const [root, mountPoint, call] = process.argv.slice(1);
const fs = new OverlayFs({ root, mountPoint, readOnly: true, maxFileReadSize: 2 ** 30 });
const executionLimits = { maxCommandCount: 1e9, maxLoopIterations: 1e9, maxAwkIterations: 1e9, maxSedIterations: 1e9 };
const shell = new Bash({ fs, cwd: mountPoint, executionLimits });
await shell.exec("true");
const start = performance.now();
const { exitCode, stdout } = await shell.exec(call);
console.log(JSON.stringify({ seconds: (performance.now() - start) / 1000, status: exitCode, stdout }));
