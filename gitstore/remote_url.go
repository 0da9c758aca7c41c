package gitstore

import (
	"context"
	"strings"
)

// GetRemoteURL returns the configured fetch URL of a remote without credentials, or "" if it has none. It does not
// apply insteadOf, and starts git only if the URL is not in a config file.
func (r *Repo) GetRemoteURL(name string) string {
	var urls []string
	isComplete := r.scanConfig(formatRemoteKey(name, "url"), func(_, value string) {
		urls = append(urls, value)
	})
	if len(urls) > 0 {
		return RedactURL(urls[0])
	}
	if isComplete {
		return ""
	}

	stdout, _ := r.Output(context.Background(), "config", "--get-all", "remote."+name+".url") // fails if it is unset
	url, _, _ := strings.Cut(stdout, "\n")
	return RedactURL(url)
}

// ListPushURLs returns the URLs that a push to the remote updates, or nil if that is only its fetch URL. They may
// contain credentials.
func (r *Repo) ListPushURLs(ctx context.Context, name string) ([]string, error) {
	fetchURL, err := r.Output(ctx, "remote", "get-url", "--", name)
	if err != nil {
		return nil, err
	}
	pushURLs, err := r.Output(ctx, "remote", "get-url", "--push", "--all", "--", name)
	if err != nil || pushURLs == fetchURL {
		return nil, err
	}
	return strings.Split(pushURLs, "\n"), nil
}

// RedactURL returns url without its user name and password.
func RedactURL(url string) string { return redactCredentials(url) }

// ListFetchSpecs returns, by remote name, the fetch refspecs in the repository's own config file whose destination is
// under namespace. It starts no process.
func (r *Repo) ListFetchSpecs(namespace string) map[string][]string {
	refspecs := map[string][]string{}
	readConfigFile(r.localConfigPath(), func(key, value string) {
		name, isRemoteKey := strings.CutPrefix(key, `remote "`)
		name, isFetchKey := strings.CutSuffix(name, `".fetch`)
		if isRemoteKey && isFetchKey && strings.Contains(value, ":"+namespace) {
			name = strings.ReplaceAll(name, `\"`, `"`)
			refspecs[name] = append(refspecs[name], value)
		}
	})
	return refspecs
}

// formatRemoteKey returns the config key of a remote's setting, in the form that readConfigFile reports.
func formatRemoteKey(name, setting string) string {
	return `remote "` + strings.ReplaceAll(name, `"`, `\"`) + `".` + setting
}
