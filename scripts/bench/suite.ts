export type Bench = {
  /** The folder with this run's build of the executables. */
  dist: string;
  /** A program that does nothing, compiled with the same flags. */
  empty: string;
  /** A folder that is deleted when the run ends. */
  scratch: string;
  /** A loopback proxy that hangs up on everyone, which keeps what is measured off the network. */
  deadProxy: string;
};

/** The most that a hook with nothing to say may take, as a multiple of an empty program. */
export const QUIET_HOOK_TARGET = 2.5;

export type Unit = "ms wall" | "ms CPU" | "MB";

/** One line of the table. */
export type Result = {
  work: string;
  unit: Unit | "processes";
  value: number;
  peer?: { name: string; value: number };
  /** The most that passes: a ratio where there is a peer, and else a value. A line without one only informs. */
  target?: number;
};

export type Suite = (bench: Bench) => Promise<Result[]>;
