package doctor

import (
	"dent8/firewall/config"
)

// checkConfig reports each setting of the tracked config that has no effect.
func (r *diagnosticRun) checkConfig() {
	for _, problem := range r.fw.Workspace.Config.Problems {
		message := config.TrackedPath + ": " + problem.Message
		if problem.Kind == config.UnknownSetting {
			r.addCheck("config", Warning, message, "correct the spelling, or upgrade dent8 if a later release added it")
			continue
		}
		r.addCheck("config", Problem, message, "correct or remove the setting; docs/configuration.md lists the values")
	}
}
