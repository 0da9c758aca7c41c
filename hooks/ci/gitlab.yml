# dent8 for GitLab CI. Copy this file to .gitlab/dent8.yml, and add to .gitlab-ci.yml:
#
#   include:
#     - local: .gitlab/dent8.yml
#
# Then fill in the three variables below. A fork does not inherit CI/CD variables from
# the project's settings, so the values belong in this file.
#
# GitLab creates no pipeline that has only .pre and .post jobs. So these jobs join the
# pipelines that you already have, and cannot form one that passes without your tests.

.dent8:
  image: golang:1.27
  variables:
    # The git URL, and the commit id or tag, that dent8 is built from.
    DENT8_REPOSITORY: ""
    DENT8_REF: ""
    # The path of this project, such as group/app. A fork reads the log from there.
    DENT8_PROJECT: ""
    GIT_DEPTH: "0"
    # A reused clone would keep the log that an earlier job joined.
    GIT_STRATEGY: clone
  before_script:
    - |
      : "${DENT8_REPOSITORY:?set it in this file to the git URL to build dent8 from}"
      : "${DENT8_REF:?set it in this file to the commit or tag of dent8 to build}"
      build=$(mktemp -d)
      git init -q "$build"
      git -C "$build" fetch -q --depth 1 -- "$DENT8_REPOSITORY" "$DENT8_REF"
      git -C "$build" checkout -q FETCH_HEAD
      CGO_ENABLED=0 go build -C "$build" -o bin/dent8 ./cmd/dent8
      export PATH="$build/bin:$PATH"

# Needs no key. Set DENT8_ACCEPT_PIN only while a refounding is merged, to the new log's id.
dent8-check:
  extends: .dent8
  stage: .pre
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH
  script:
    - |
      # In a fork, origin has neither the log nor the current target branch.
      project=${CI_MERGE_REQUEST_PROJECT_PATH:-${DENT8_PROJECT:-}}
      if [ -n "$project" ] && [ "$project" != "${CI_PROJECT_PATH:-}" ]; then
        git remote set-url origin "$CI_SERVER_URL/$project.git"
        git config "credential.$CI_SERVER_URL.helper" \
          '!printf "username=gitlab-ci-token\npassword=%s\n" "$CI_JOB_TOKEN"; true'
      fi

      target=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-${CI_DEFAULT_BRANCH:-}}
      if [ "$target" != "${CI_COMMIT_BRANCH:-}" ]; then
        # The target's tip, since the commit that the branch started from may have an older config.
        git fetch -q origin "+refs/heads/$target:refs/dent8-base"
        dent8 check --fetch --base refs/dent8-base --accept-pin "${DENT8_ACCEPT_PIN:-}"
      else
        dent8 check --fetch
      fi

# Writes facts as source:ci. It is off until the variable DENT8_RECORD is "true".
#
# Make these two variables protected, with the environment scope "dent8", so that
# no other job and no unprotected branch gets them:
#   DENT8_CI_KEY    of type File: the private key
#   DENT8_PUSH_URL  this project's URL, with a token that may write to the repository
dent8-record:
  extends: .dent8
  stage: .post
  needs: [dent8-check]
  resource_group: dent8-record
  environment:
    name: dent8
    action: access
  rules:
    - if: $DENT8_RECORD == "true" && $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      export DENT8_IDENTITY_KEY="${DENT8_CI_KEY:?add this protected variable, of type File}"
      chmod 600 "$DENT8_IDENTITY_KEY"
      git remote set-url origin "${DENT8_PUSH_URL:?add this protected variable}"
      dent8 fetch
      # An example: put here what your pipeline has measured. The first run has nothing to supersede.
      dent8 supersede "branch:$CI_COMMIT_BRANCH" checked_commit "$CI_COMMIT_SHA" ||
        dent8 assert "branch:$CI_COMMIT_BRANCH" checked_commit "$CI_COMMIT_SHA"
      dent8 push
