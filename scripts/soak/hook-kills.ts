// The client starts hooks and the statusline, so they are killed by a wrapper: the next one to find a fuse with its
// name takes it, and is killed after the time that it gives.
import { SECOND } from "../../lib/core/time.ts";
import { HOOK_PROGRAMS, wrapInstalled } from "../../test/support/wrap.ts";
import type { World } from "./world.ts";

const TARGETS = ["prompt", "stop", "failure", "failed-request", "statusline"];

// What each failed request looked like to overkit is logged, for a run whose home is kept.
const WRAPPER = `if [ "$name" = failed-request ]; then
  input=$(cat)
  printf '%s\\n' "$input" >>"$HOME/failed-requests.jsonl"
  exec <<END
$input
END
fi
fuse=$HOME/fuses/$name
[ -s "$fuse" ] && read -r seconds <"$fuse" && rm "$fuse" || exec "$@"
exec 3<&0
"$@" <&3 &
child=$!
sleep "$seconds"
kill -KILL "$child"
wait "$child"
status=$?
[ $status -ne 137 ] || echo "$name" >>"$HOME/fuses/blown"
exit $status
`;

export function wrapHooks({ box }: World): void {
  box.write("fuses/blown", "");
  for (const name of HOOK_PROGRAMS) wrapInstalled(box, name, `[ "$2" = hook ] || exec "$@"\nname=$3\n${WRAPPER}`);
  wrapInstalled(box, "statusline", `name=statusline\n${WRAPPER}`);
}

export async function keepKillingHooks(world: World): Promise<void> {
  const { box } = world;
  const chance = world.chance("hook kills");
  await world.repeat(async () => {
    const target = chance.pick(TARGETS);
    box.write(`fuses/${target}`, `${chance.between(1, target.startsWith("fail") ? 300 : 60) / SECOND}\n`);
    await world.pause(chance.between(0, 2 * SECOND));
  });
  for (const target of TARGETS) box.write(`fuses/${target}`, "");
  const blown = box.read("fuses/blown").split("\n").filter(Boolean);
  world.kills.push(...blown.map((name) => (name === "statusline" ? name : "hook")));
}
