"""The roles of a run's files. Each goes by the name that PyPTO gives that file."""

DYNAMIC_GRAPH, STATIC_GRAPH, PROGRAM = "dyn_topo.txt", "topo.json", "program.json"
RAW_TIMINGS, SWIMLANE, PMU = "tilefwk_L1_prof_data.json", "merged_swimlane.json", "tilefwk_prof_pmu.csv"
SIMULATOR_FOLDER = "CostModelSimulationOutput"
