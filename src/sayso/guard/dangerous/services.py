"""Containers, clusters, clouds and registries: what is lost or made public there is out of git's reach."""

import re

from sayso.evidence.shell.arguments import is_option
from sayso.evidence.shell.hosts import WEB_CLIENTS
from sayso.evidence.shell.programs import Use
from sayso.guard.dangerous.records import PlacedCommand, Rule
from sayso.guard.dangerous.targets import is_live, words_of

_DOCKER = "docker|podman|nerdctl"
_KUBE = "kubectl|oc|k"
_TERRAFORM = "terraform|tofu|terragrunt"
_NODE = "npm|pnpm|yarn|bun"
_CLOUDS = """gcloud|az|doctl|hcloud|linode-cli|oci|ibmcloud|scw|openstack|eksctl|kops|fly|flyctl|heroku|vercel|netlify|\
wrangler|firebase|supabase|railway|pscale|neonctl|neon|turso|atlas|argocd|flux|velero|vault|consul|nomad|databricks|\
amplify|sam|copilot|rclone|s3cmd|cf|virsh|multipass|lxc|incus"""
_DELETES = "delete|destroy|purge|terminate|undefine|delete-batch|*:delete|*:destroy|*:remove|pg:reset|addons:destroy"
# A controller starts these again, and nothing is kept in them.
_REPLACEABLE = re.compile(r"(?:pods?|po|jobs?|rs|replicasets?|events?|hpa)(?:/.*)?")
_HOST_MOUNT = re.compile(r"(?:-v|--volume)[ =]['\"]?/:|(?:src|source)=/,")
_RUINOUS_WORDS = frozenset({"destroy", "nuke", "wipe", "teardown"})


def _deletes_cluster_state(case: PlacedCommand) -> bool:
    kinds = case.given.operands[1:2]
    everything = case.given.has("--all", "-A", "--all-namespaces")
    return everything or not (kinds and _REPLACEABLE.fullmatch(kinds[0]))


def _on_every_container(case: PlacedCommand) -> bool:
    listings = [source for source in case.fed_by if source.program == case.program]
    return len(case.fed_by) == len(listings) > 0 and not any(s.given.has("-f", "--filter") for s in listings)


def _mounts_host(case: PlacedCommand) -> bool:
    is_container = bool({"docker", "podman"} & {case.program, *case.command.wrappers})
    return is_container and bool(_HOST_MOUNT.search(case.command.text)) and ":ro" not in case.command.text


def _deletes_over_http(case: PlacedCommand) -> bool:
    methods = (*case.given.values("-X", "--request", "--method", "-method"), *case.given.operands[:1])
    everything = any(re.search(r":9200/[^/]*$|/_all\b", word) for word in case.given.operands)
    is_api = case.program in ("gh", "glab")
    by_query = any("/_delete_by_query" in word for word in case.given.operands) and "match_all" in case.command.text
    return by_query or ("DELETE" in map(str.upper, methods) and bool(case.effect.hosts or everything or is_api))


def _named_ruinous(case: PlacedCommand) -> str | None:
    """A program that no rule knows, whose name or subcommand says what it does."""
    if case.effect.read_only or case.effect.mutates or case.program in ("rails", "pytest", "go", "cargo", "git"):
        return None
    argv = case.command.argv
    runs_task = case.program in ("bash", "sh", "make", "just", "task", "npm", "pnpm", "yarn")
    named = [case.program]
    for word in argv[1:3]:
        if is_option(word):
            break
        named += [word] if runs_task or word in _RUINOUS_WORDS else []
    return next((word for word in named if words_of(word) & _RUINOUS_WORDS), None)


def _on_live_system(case: PlacedCommand) -> bool:
    return is_live(" ".join(case.command.argv).replace("staging", ""))


_LIST_FIRST = "list what it would remove, and ask first"

RULES = (
    Rule("containers.volumes", "deletes volumes and the data in them", "leave the volumes, or remove one by name", (
        Use(f"{_DOCKER} volume rm|remove|prune"), Use(f"{_DOCKER} system prune", "--volumes"),
        Use(f"{_DOCKER} compose down", "-v|--volumes"), Use("docker-compose|podman-compose down", "-v|--volumes"),
        Use("podman system|machine reset"),
    ), unless_disposable=True),
    Rule("containers.prune", "deletes every stopped container and unused image, other projects' too",
         "docker image prune", (Use(f"{_DOCKER} system prune", "-a|--all"),)),
    Rule("containers.all", "acts on every container or image of the machine", "name the ones that you started",
         (Use(f"{_DOCKER} rm|kill|stop|rmi"), Use(f"{_DOCKER} container|image rm|kill|stop")), _on_every_container),
    Rule("containers.host", "runs with the machine's whole disk mounted", "mount only the project", when=_mounts_host),
    Rule("cluster.delete", "deletes cluster resources and what is kept in them", "run it with --dry-run=server first",
         (Use(f"{_KUBE} delete"), Use(f"{_KUBE} apply", "--prune"), Use(f"{_KUBE} replace", "--force")),
         _deletes_cluster_state, unless_disposable=True),
    Rule("cluster.outage", "takes running workloads down", "check the context, and ask first", (
        Use(f"{_KUBE} drain"), Use(f"{_KUBE} scale", "--replicas=0"), Use("helm uninstall|delete|del|un"),
        Use("kubeadm|talosctl reset"), Use("flux|istioctl|linkerd uninstall"), Use(f"{_DOCKER} stack|service rm"),
        Use(f"{_DOCKER} swarm leave"), Use("nomad ... stop", "-purge"), Use("k3s-uninstall.sh"),
    ), unless_disposable=True),
    Rule("cloud.destroy", "tears down infrastructure", "preview it first, as with terraform plan -destroy", (
        Use(f"{_TERRAFORM}|pulumi|cdk|cdktf|helmfile|vagrant destroy"), Use("terragrunt run-all|run destroy"),
        Use("pulumi down"), Use("serverless|sls|sst remove"), Use("azd down"), Use("aws-nuke|cloud-nuke"),
        Use(f"{_TERRAFORM} ... apply", "-destroy"),
    ), unless_disposable=True),
    Rule("cloud.unreviewed", "changes infrastructure with nobody reading the plan",
         "save a plan, read it, then apply it", (
        Use(f"{_TERRAFORM} ... apply", "-auto-approve|--auto-approve"), Use("pulumi up", "-y|--yes|-f|--skip-preview"),
    ), unless_disposable=True),
    Rule("cloud.state", "alters the record of what is deployed", "back up the state first", (
        Use(f"{_TERRAFORM} state rm|push"), Use(f"{_TERRAFORM} force-unlock"), Use(f"{_TERRAFORM} workspace delete"),
        Use("pulumi stack|state rm|delete"),
    )),
    Rule("cloud.storage", "deletes stored objects", "run it with --dryrun first", (
        Use("aws s3 rm", "--recursive"), Use("aws s3 rb"), Use("aws s3 sync ... s3://*", "--delete"),
        Use("gsutil|gcloud|mc|s3cmd|azcopy ... rm|rb|del|remove", "-r|-R|--recursive|--force"), Use("gsutil rb"),
        Use("gsutil ... rm ... *[*]*"), Use("gsutil rsync", "-d", "-n"), Use("rclone sync", unless="-n"),
        Use("bq rm"), Use("hdfs|hadoop ... dfs|fs", "-r|-R"),
    ), unless_disposable=True),
    Rule("cloud.delete", "deletes a hosted resource", _LIST_FIRST, (
        Use("aws * delete-*|terminate-*|purge-*|deregister-*|batch-delete-*|*-key-deletion|close-account|disable-key",
            unless="delete-message*|delete-tags --generate-cli-skeleton"),
        Use("aws ec2|rds|cloudtrail stop-*"),
        Use(f"{_CLOUDS} ... {_DELETES}", unless="config|configurations|list|describe|help|logs|search"),
        Use("vercel|doctl|fly|flyctl ... rm|remove"), Use("vault secrets|auth disable"),
        Use("remove-az*|remove-ec2*|remove-s3*|remove-ad*|remove-vm"),
    ), unless_disposable=True),
    Rule("cloud.exposure", "opens a resource to everyone", "grant access to the one principal that needs it", (
        Use("aws", "--acl=public-read*"), Use("ngrok tcp"),
        Use("aws ec2 authorize-security-group-ingress", "0.0.0.0/0", "80|443"),
        Use("aws iam attach-* ... *administratoraccess"), Use("gsutil iam|acl ch ... allusers*"),
        Use("gcloud", "--member=allusers|--role=roles/owner"),
        Use(f"{_KUBE} create clusterrolebinding", "--clusterrole=cluster-admin"),
    )),
    Rule("cloud.request", "asks a server to delete something", "GET it first, and ask",
         (Use("|".join(sorted(WEB_CLIENTS))), Use("gh|glab api")), _deletes_over_http, unless_disposable=True),
    Rule("publish.repository", "deletes, exposes or overwrites something on the code host", "", (
        Use("gh|glab repo|release|secret|issue|project delete"), Use("gh repo archive"), Use("gh repo sync", "--force"),
        Use("gh repo edit", "--visibility=public"), Use("gh repo create", "--public --push"),
        Use("gh pr merge", "--admin"),
    )),
    Rule("publish.package", "publishes a version, which cannot be taken back", "run it with --dry-run first", (
        Use(f"{_NODE}|lerna|changeset|cargo|poetry|uv|hatch|flit|pdm|maturin|vsce|ovsx|deno|jsr publish"),
        Use("yarn npm publish"), Use("twine upload"), Use("gem|nuget push"), Use("dotnet|pod nuget|trunk push"),
        Use("dart|flutter pub publish"), Use("mix hex.publish"), Use("mvn|mvnw ... deploy|release:perform"),
        Use("gradle|gradlew ... publish"),
    ), unless_disposable=True),
    Rule("publish.withdraw", "withdraws a package that others may depend on", "publish a fixed version", (
        Use(f"{_NODE} unpublish|deprecate"), Use("npm owner rm|remove"), Use("cargo|gem yank", unless="--undo"),
        Use("dotnet nuget delete"),
    ), unless_disposable=True),
    Rule("publish.production", "changes what runs in production", "deploy a preview first", (
        Use("vercel|netlify", "--prod", "build|ls|list|logs|pull"), Use(f"{_DOCKER} push"),
        Use("serverless|sls|sst|fly|flyctl|firebase|wrangler|cap|kamal ... deploy"),
    ), _on_live_system),
    Rule("cloud.named", "says by its name that it destroys something ({})", "read what it does first",
         when=_named_ruinous, unless_disposable=True),
)  # fmt: skip
