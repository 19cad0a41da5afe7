import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { addCurrentLogin } from "../../../lib/accounts/logins/add.ts";
import { planPlacement, unregisteredStores } from "../../../lib/accounts/logins/placement.ts";
import { reconcile } from "../../../lib/accounts/logins/reconcile.ts";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { applyStep } from "../../../lib/accounts/logins/settle.ts";
import { saveStamp } from "../../../lib/accounts/logins/stamp.ts";
import { surveyStores } from "../../../lib/accounts/logins/survey.ts";
import { switchAccount } from "../../../lib/accounts/logins/switch.ts";
import { inWorld, violations } from "./setup.ts";

const name = fc.constantFrom("ann", "bob", "cy", "di");
const place = fc.nat(4);
const crash = fc.record({ after: fc.nat(5), thenRefresh: fc.option(place) });
const event = fc.oneof(
  fc.record({ type: fc.constant("add") }),
  fc.record({ type: fc.constant("switch"), name, crash: fc.option(crash, { freq: 2 }) }),
  fc.record({ type: fc.constant("switch"), name, refreshFirst: place, crash: fc.option(crash, { freq: 2 }) }),
  fc.record({ type: fc.constant("refresh"), place, crash: fc.option(crash, { freq: 2 }) }),
  fc.record({ type: fc.constant("login"), name, place, anonymous: fc.boolean(), crash: fc.option(crash, { freq: 2 }) }),
);

const profileAt = (world, index) => world.profiles()[index] ?? world.shared;

// Carries out only the first writes of a plan. A client may then renew a token before the kit runs again.
async function crashDuring(world, target, { after, thenRefresh }) {
  const survey = await surveyStores(world.ctx, readRoster(world.ctx));
  if (unregisteredStores(survey).length > 0) return;
  saveStamp(world.ctx, undefined);
  for (const step of planPlacement(survey, target).steps.slice(0, after)) await applyStep(world.ctx, step);
  if (thenRefresh !== null) world.refresh(profileAt(world, thenRefresh));
}

async function play(world, { type, name, place, anonymous, refreshFirst, crash }) {
  if (type === "add") return await addCurrentLogin(world.ctx);
  if (type === "refresh") world.refresh(profileAt(world, place));
  if (type === "login") world.login(profileAt(world, place), name, { anonymous });
  if (refreshFirst !== undefined) world.refresh(profileAt(world, refreshFirst));
  const target = type === "switch" ? world.account(name) : undefined;
  if (crash) await crashDuring(world, target, crash);
  else if (target) await switchAccount(world.ctx, target, { trigger: "manual", reason: "test" });
}

test("after any run of adds, switches, renewals, sign-ins and crashes, each login works and is in one place", async () => {
  const holds = fc.asyncProperty(fc.array(event, { minLength: 10, maxLength: 30 }), (events) =>
    inWorld(["ann", "bob"], async (world) => {
      for (const next of events) {
        await play(world, next);
        await reconcile(world.ctx);
        expect(violations(world)).toEqual([]);
      }
    }),
  );
  await fc.assert(holds, { numRuns: Number(process.env.RUNS ?? 40) });
});
