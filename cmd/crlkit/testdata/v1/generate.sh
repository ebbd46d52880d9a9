#!/bin/bash
# The record of how these fixtures were written, by the crlkit of commit b2c2933 on Go 1.26.8.
# Never write them again: every later release must open them as they are.
#
#   generate.sh CRLKIT DATA_DIRECTORY OUTPUT_DIRECTORY
#
# Each directory under problems/ holds one problem in one or more formats; from-FORMAT.json, which is what that
# release read from the format; the policies saved for the problem; and report.json, the --json output with their
# value and costs. Each directory under sweeps/ holds a job table, its input files and its output directory.
set -euo pipefail
crlkit=$(realpath "$1")
data=$(realpath "$2")
mkdir -p "$3"
output_directory=$(realpath "$3")
inputs=$(mktemp -d)
trap 'rm -r "$inputs"' EXIT

enter_directory() { mkdir -p "$output_directory/$1" && cd "$output_directory/$1"; }

# write_case NAME POLICY_FILES MODEL [FLAG]... stores a problem and its solution, with the flags in $solver_flags.
write_case() {
	local policy_files=$2 file
	enter_directory "problems/$1"
	"$crlkit" convert "$3" problem.json "${@:4}" >/dev/null
	for file in $policy_files; do
		# shellcheck disable=SC2086
		"$crlkit" solve problem.json ${solver_flags:-} --policy-out "$file" --json >report.json
	done
}

# convert_problem EXTENSION... stores the current directory's problem in further formats.
convert_problem() {
	local extension
	for extension; do "$crlkit" convert problem.json "problem.$extension" >/dev/null; done
}

evaluate_policy() { "$crlkit" evaluate problem.json --policy policy.json --confidence 0 --json >report.json; }

# write_ring COST_SCALE prints a model in which many running totals of the cost are reachable.
write_ring() {
	awk -v n=6 -v scale="$1" 'BEGIN {
		print "state,action,next,probability,reward,cost"
		for (s = 0; s < n; s++) for (a = 0; a < 2; a++) for (k = 0; k < 2; k++)
			printf "s%d,%s,s%d,0.5,%d,%.10g\n", s, a ? "fast" : "slow", (s + k + a) % n, a * (2 + s),
				scale * (a * 9000 + (s * 4 + k * 2 + a + 5) ^ 3 % 2003)
	}'
}

# Every optional member of a problem, and labels that need quoting or escaping.
cat >"$inputs/labels.json" <<'JSON'
{"format": "crlkit-problem", "version": 1, "name": "depot \"A\" <north>", "start": {"007": 0.25, "=SUM(A1)": 0.75},
 "discount": 0.9, "reward": "time", "minimize": true, "normalize": true, "until": "goal",
 "constraints": ["E[fuel] <= 0.4", "E[reward] >= 0.05"], "signals": ["reward", "time", "fuel"],
 "labels": {"goal": [4], "wet": [1, 2]},
 "states": ["007", "=SUM(A1)", "Zürich, \"HB\"", "東京 駅", "NA", "dead end"], "actions": ["walk", "drive fast", "-1"],
 "transitions": [
  [0, 0, 0, 0, 0.3333333333333333, 0, 1, 0], [0, 0, 0, 1, 0.6666666666666667, 1, 2, 0], [0, 0, 1, 3, 1, 0, 0.5, 3.25],
  [0, 1, 0, 2, 1, 0.1, 3, 1e-9], [0, 1, 1, 3, 0.9, 0, 1, 4], [0, 1, 1, 5, 0.1, -2, 9, 4],
  [0, 2, 0, 3, 1, 0.2, 3, 0], [0, 2, 2, 0, 1, 0, 1e30, 0],
  [0, 3, 0, 4, 0.5, 2, 2, 0], [0, 3, 0, 3, 0.5, 0, 2, 0], [0, 3, 1, 4, 1, 1, 0.25, 2], [0, 4, 0, 4, 1, 0, 1, 0]]}
JSON
write_case labels "policy.json policy.csv policy.json.gz policy.csv.gz" "$inputs/labels.json"
convert_problem csv npz drn json.gz csv.gz npz.gz drn.gz

cat >"$inputs/seasons.csv" <<'CSV'
step,state,action,next,probability,reward,water
,dry,irrigate,moist,0.75,1,2
,dry,irrigate,moist,0.25,0,3
,dry,wait,dry,1,0,0
,moist,wait,dry,0.5,3,0
,moist,wait,moist,0.5,3,0
2,dry,wait,moist,1,0.5,0
3,moist,harvest,sold,1,7,1
CSV
write_case step-dependent "policy.json policy.csv" "$inputs/seasons.csv" --start uniform --horizon 4 --constraint 'E[water] <= 1.5'
convert_problem csv

delivery=("$data/delivery.csv" --start depot --discount 1)
pump=("$data/pump.csv" --start good)
write_case unconstrained "policy.json policy.csv" frozenlake-v1 --constraint none
convert_problem csv npz drn
write_case total-reward "policy.json policy.csv" "${delivery[@]}" --constraint 'E[fuel] <= 4' --constraint 'E[risk] <= 0.02'
write_case anytime policy.json "${pump[@]}" --horizon 6 --constraint 'anytime[leak] <= 3'
write_case almost-sure policy.json "${delivery[@]}" --constraint 'almost-sure[fuel] <= 5'
write_case chance policy.json "${pump[@]}" --horizon 5 --constraint 'P[leak > 1] <= 0.05' --constraint 'P[anytime leak > 2] <= 0.01'
write_case mixed-constraints policy.json "${delivery[@]}" --constraint 'anytime[fuel] <= 6' --constraint 'E[risk] <= 0.02' --constraint 'E[fuel] <= 4'
write_case deterministic policy.json "${pump[@]}" --horizon 5 --constraint 'E[leak] <= 0.3' --deterministic
write_case bicriteria policy.json "${delivery[@]}" --constraint 'E[fuel] <= 4.5' --constraint 'P[risk > 0] <= 0.05' --deterministic

# At discount 1, a policy randomizes once between an idle loop and its exit, or enters a positive-reward cycle rarely.
printf '%s\n' state,action,next,probability,reward,cost a,idle,a,1,0,0 a,exit,end,1,1,1 >"$inputs/idle.csv"
write_case mixture policy.json "$inputs/idle.csv" --start a --discount 1 --constraint 'E[cost] <= 0.25'
printf '%s\n' state,action,next,probability,reward,cost a,idle,a,1,0,0 a,enter,b,1,0,0 b,loop,b,1,1,1 b,exit,end,1,-1,0 >"$inputs/cycle.csv"
write_case cycle policy.json "$inputs/cycle.csv" --start a --discount 1 --constraint 'E[cost] <= 0.5'

# Policies stored as budget intervals: integer costs, real costs with a tail, rounding up, and a lower bound.
write_ring 1 >"$inputs/integer.csv"
write_ring 0.00010471975 >"$inputs/real.csv"
write_ring -1 >"$inputs/negative.csv"
write_case bands policy.json.gz "$inputs/integer.csv" --start s0 --horizon 32 --constraint 'anytime[cost] <= 205000'
write_case bands-lower-bound policy.json.gz "$inputs/negative.csv" --start s0 --horizon 32 --constraint 'almost-sure[cost] >= -205000'
write_case bands-tail policy.json.gz "$inputs/real.csv" --start s0 --discount 0.9 --constraint 'anytime[cost] <= 6'
solver_flags='--slack 0.01' write_case bands-slack policy.json.gz "$inputs/real.csv" --start s0 --horizon 32 --constraint 'anytime[cost] <= 20.5'

write_case learned "" queue-v1
"$crlkit" learn problem.json --samples 1e5 --policy-out policy.csv >/dev/null
"$crlkit" learn problem.json --samples 1e5 --policy-out policy.json --json >report.json

write_case defense "" "$data/delivery.csv" --start depot --horizon 5
grep -v '^reward' "$data/delivery-powers.csv" >"$inputs/powers.csv"
"$crlkit" defend problem.json --powers "$inputs/powers.csv" --policy-out policy.json >/dev/null
evaluate_policy

# Estimates, each with its logged policy: unknown and thinned states, and a signal pooled to its means.
enter_directory problems/estimate
for file in problem.json:policy.json problem.json.gz:policy.csv problem.csv:policy.csv; do
	"$crlkit" estimate "$data/pump-log-simulated.csv" --min-count 15 --discount 0.9 --constraint 'E[leak] <= 0.8' --out "${file%:*}" --policy-out "${file#*:}" >/dev/null
done
evaluate_policy

enter_directory problems/estimate-pooled
awk 'BEGIN {
	print "episode,state,action,next,reward,cost,terminated"
	for (i = 0; i < 70000; i++) {
		seed = (seed * 75 + 74) % 65537
		state = i % 2000 ? following : 0
		following = seed % 7 < 3
		printf "%d,s%d,a%d,s%d,%.6f,%d,%d\n", i / 2000, state, seed % 2, following, state + i / 70000, seed % 2, i % 2000 == 1999
	}
}' >"$inputs/continuous.csv"
"$crlkit" estimate "$inputs/continuous.csv" --horizon 10 --constraint 'E[cost] <= 4' --out problem.json --policy-out policy.json >/dev/null
evaluate_policy

for file in "$output_directory"/problems/*/problem.{json,csv,npz,drn}; do
	"$crlkit" convert "$file" "${file%/*}/from-${file##*.}.json" >/dev/null
done

# write_jobs NAME prepares a sweep with every job status and each kind of input file.
write_jobs() {
	enter_directory "sweeps/$1"
	cp "$data/delivery.csv" "$output_directory/problems/estimate/problem.json" .
	printf '%s\n' action,next,toll motorway,,2.5 ,stranded,40 >tolls.csv
	printf '%s\n' state,probability depot,3/4 village,25% >start.csv
	cat >jobs.csv <<'CSV'
name,model,start,discount,horizon,constraint,budget,costs,deterministic,eps,method,samples,seed,time-limit,confidence
"fuel, <&> Zürich",delivery.csv,depot,1,,E[fuel] <= {budget}; E[risk] <= 0.02,1|4|5,,,,,,,,
tolls,delivery.csv,start.csv,1,,E[toll] <= 2,,tolls.csv,,,,,,,
paths,delivery.csv,depot,,5,anytime[fuel] <= 5|P[fuel > 4] <= 0.1,,,,,,,,,
deterministic,inventory-v1,,,6,,,,yes,5%,,,,,
learner,queue-v1,,,,,,,,,sgda,1e4,0..1,,
timeout,queue-v1,,,,,,,,,occupancy|flow,,,1ns,
estimate,problem.json,,,,E[leak] <= 3,,,,,,,,,0.9
failure,absent.csv,depot,1,,,,,,,,,,,
CSV
}
write_jobs complete
"$crlkit" sweep jobs.csv --out results >/dev/null 2>&1 || [ $? = 2 ]
write_jobs sharded
for shard in 1/3 3/3; do "$crlkit" sweep jobs.csv --out results --shard $shard >/dev/null 2>&1 || [ $? = 2 ]; done
