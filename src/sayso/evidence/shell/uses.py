"""Uses of programs that name no file, sorted by what they do."""

from sayso.evidence.shell.programs import Use

_NODE = "npm|pnpm|yarn|bun"
_CONTAINERS = "docker|podman|nerdctl"
_CONTAINER_VERBS = "up|down|start|stop|restart|kill|rm|rmi|prune|create|pull|push|run|remove"

READ_ONLY = (
    Use("ls|ll|dir|tree|eza|exa|pwd|echo|printf|true|false|:|[|[[|test|let|sleep|wait|date|cal|seq|expr|yes|read"),
    Use("cd|pushd|popd|set|unset|export|local|declare|exit|return|break|continue|type|which|where|whereis|command"),
    Use("cat|tac|head|tail|less|more|bat|nl|wc|file|stat|strings|od|xxd|hexdump|zcat|diff|cmp|comm|column|du|df|cloc"),
    Use("grep|egrep|fgrep|zgrep|rg|ag|ack|fd|locate|findstr|jq|cut|tr|uniq|rev|paste|fold|base64|*sum|md5|tee"),
    Use("basename|dirname|realpath|readlink|whoami|hostname|id|uname|nproc|uptime|free|printenv|env|man|history"),
    Use("ps|pgrep|pidof|top|lsof|ss|netstat|dig|nslookup|host|ping|journalctl|dmesg|lsblk|tasklist"),
    Use("get-*|select-*|where-object|write-*|test-path|measure-*|sort-object|format-table|format-list|out-string"),
    Use("sed|gsed|awk|gawk|yq|sort|find"),  # unless they turn out to write or delete
    Use("git status|diff|log|show|blame|grep|shortlog|describe|rev-parse|rev-list|merge-base|cat-file|name-rev|cherry"),
    Use("git ls-*|show-*|diff-*|check-*|for-each-ref|count-objects|range-diff|whatchanged|version|help"),
    Use("git stash|worktree|notes list|show"),
    Use("git submodule status"),
    Use("git remote show|get-url"),
    Use("git branch|tag", "-l|--list|--show-current|--contains|--merged|--no-merged|--points-at"),
    Use("git config", "--get*|-l|--list"),
    Use("git config *.*", unless="--unset*|--add|--edit"),  # unless it turns out to set a value
    Use("git apply", "--check|--stat"),
    Use("git add|clean|rm|mv|push", "-n|--dry-run"),
    Use("gh|glab * view|list|status|diff|checks|watch"),
    Use("gh search|status"),
    Use("gh api", unless="-X|--method|-f|-F|--field|--raw-field|--input"),
    Use(f"{_CONTAINERS}|docker-compose ps|images|logs|inspect|version|info|top|stats|config"),
    Use(f"{_CONTAINERS} * ps|ls|logs|inspect|config|df"),
    Use("kubectl|oc|helm get|describe|logs|top|explain|list|status|history"),
    Use("systemctl status|show|cat|is-*|list-*"),
    Use(f"{_NODE}|pip|pip3|brew|gem ls|list|show|view|info|outdated|why|freeze"),
    Use("go version|list|doc|env", unless="-w|-u"),
    Use("sayso show|list|status|stats|diff|verify|explain"),  # what they quote of earlier runs is no run
)

# These change files of the project without naming them.
REWRITES = (
    Use("git pull|merge|rebase|cherry-pick|revert|am|clean|bisect|filter-branch|filter-repo"),
    Use("git apply", unless="--cached"),
    Use("git stash", unless="drop clear"),
    Use("git submodule update|add"),
    Use("git reset", "--hard|--merge|--keep"),
    Use(f"{_NODE}|cargo|uv|poetry|deno|dotnet|rails|django-admin|composer init|create|new|startproject|startapp"),
    Use(f"{_NODE}|cargo|uv|poetry|composer|bundle add|remove|rm|uninstall|update|upgrade|require|lock"),
    Use("npm install|i *", unless="-g|--global|--no-save"),
    Use("npm version *"),
    Use("npm pkg set|delete"),
    Use("npm audit fix"),
    Use("go generate|get|fmt|fix"),
    Use("go mod init|tidy|edit|vendor"),
    Use("cargo fmt|fix", unless="--check"),
    Use("ruff|terraform|deno|dotnet|mix|dart fmt|format", unless="--check|--diff|--verify-no-changes"),
    Use("black|isort|rustfmt", unless="--check*|--diff"),
    Use("gofmt|goimports|gofumpt|prettier|shfmt", "-w"),
    Use("clang-format|autopep8|yapf", "-i|--in-place"),
    Use("rubocop", "-a|-A|--autocorrect*"),
    Use("*", "--fix|--write"),
    Use("create-*|protoc|cookiecutter|copier|yo|degit|openapi-generator*|graphql-codegen|mockgen|jscodeshift|2to3"),
    Use("prisma|drizzle-kit|buf|sqlc|rails|ng|nx|nest generate|g"),
    Use("shadcn* add|init"),
    Use("manage.py makemigrations|startapp", unless="--check|--dry-run"),
    Use("alembic revision"),
    Use("artisan make:*"),
    Use(f"{_NODE} run generate*|codegen*|gen|gen:*"),
    Use("make|just|task|pnpm|yarn generate*|codegen*|gen"),
    Use("gh pr checkout"),
    Use("unzip", unless="-l|-p|-t|-v"),
    Use("tar", "-x|--extract"),
    Use("tar x*"),
    Use("expand-archive"),
)

# These change the machine, a repository or a service.
MUTATIONS = (
    Use("git add|commit|push|stash|reset|checkout|switch|restore|rm|mv|init|clone|tag|branch|worktree|update-ref"),
    Use("git remote add|remove|rm|rename|set-url"),
    Use(f"{_NODE} install|i|ci|link|unlink|prune|publish|unpublish"),
    Use("pip|pip3|pipx|conda|mamba|micromamba|gem|bundle|composer|poetry|pipenv|pdm|cargo|go install|uninstall|remove"),
    Use("uv sync|venv"),
    Use("uv pip|tool|python install|uninstall|sync"),
    Use(
        "apt|apt-get|dnf|yum|zypper|apk|brew|snap|choco|winget *install|add|del|remove|autoremove|purge|*upgrade|update"
    ),
    Use("pacman", "-S|-R|-U", unless="-s|-i"),
    Use("dpkg", "-i|-r|-P|--install|--remove|--purge"),
    Use("systemctl|launchctl|pm2|supervisorctl start|stop|restart|reload|enable|disable|mask|load|unload|delete|kill"),
    Use("service|brew * start|stop|restart|reload"),
    Use(f"{_CONTAINERS}|docker-compose {_CONTAINER_VERBS}"),
    Use(f"{_CONTAINERS} compose|container|image|volume|network|system {_CONTAINER_VERBS}"),
    Use("kubectl|oc apply|create|delete|patch|replace|scale|edit|drain|set", unless="--dry-run"),
    Use("kubectl|oc rollout restart|undo"),
    Use("helm install|upgrade|uninstall|delete|rollback", unless="--dry-run"),
    Use("terraform|tofu|pulumi apply|destroy|up|import"),
    Use("kill", unless="-0|-l"),
    Use("pkill|killall|taskkill|stop-process|reboot|shutdown|chmod|chown|chgrp|dropdb|createdb"),
    Use("manage.py|django-admin|artisan migrate|migrate:fresh|migrate:reset|migrate:rollback|flush", unless="--plan"),
    Use("rails|rake db:migrate|db:rollback|db:drop|db:reset|db:create|db:seed|db:schema:load"),
    Use("alembic upgrade|downgrade", unless="--sql"),
    Use("prisma migrate|db dev|deploy|reset|push|seed"),
    Use("drizzle-kit|flyway|knex|sequelize*|dbmate|goose push|migrate|clean|migrate:latest|db:migrate|up|down"),
    Use("gh|glab * create|merge|close|delete|edit"),
)
