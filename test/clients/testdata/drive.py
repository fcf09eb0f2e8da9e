"""Drives one job with pyoozie: drive.py URL wf|coord|bundle FOLDER

pyoozie has no method for a workflow's rerun, for a change or for bundles. Those go through its _get, _put and _post.
"""
import collections.abc
import pathlib
import sys
import time

# pyoozie's last release uses a name that Python 3.10 removed.
collections.Iterable = collections.abc.Iterable

from pyoozie import Configuration, OozieClient, OozieException

url, kind, folder = sys.argv[1:]
client = OozieClient(url, user='alice', timeout=300)
app, gate, conf = 'file://' + folder, pathlib.Path(folder, 'gate'), {'dir': folder}


def same(got, want):
    assert got == want, f'got {got!r}, want {want!r}'


def until(read, want):
    deadline = time.monotonic() + 300
    while (got := read()) != want and time.monotonic() < deadline:
        time.sleep(0.05)
    same(got, want)


def status(name):
    return str(client.job_action_info(name).status)


def await_status(name, want):
    def read():
        try:
            found = client.job_action_info(name)
        except OozieException as error:  # An action may not exist yet.
            return repr(error)
        return found and str(found.status)
    until(read, want)


def command(job, query, **properties):
    return client._put(f'job/{job}?action={query}', body(**properties) if properties else None)


def body(**properties):
    return Configuration({'user.name': 'alice', **conf, **properties}).xml()


def workflow():
    job = client.jobs_submit_workflow(app, conf)
    same((str(job.status), job.user, job.conf['dir']), ('PREP', 'alice', folder))
    assert client.job_workflow_start(job.id)
    await_status(job.id + '@wait', 'RUNNING')
    assert job.id in [w.id for w in client.jobs_all_active_workflows(user='alice')]
    assert client.job_workflow_suspend(job.id)
    same(status(job.id), 'SUSPENDED')
    assert client.job_workflow_resume(job.id)
    same(status(job.id), 'RUNNING')
    assert client.job_workflow_kill(job.id)
    await_status(job.id + '@wait', 'KILLED')
    same(status(job.id), 'KILLED')
    gate.touch()
    command(job.id, 'rerun', **{'oozie.wf.application.path': app, 'oozie.wf.rerun.failnodes': 'true'})
    await_status(job.id, 'SUCCEEDED')
    job = client.job_workflow_info(job.id)
    same((job.run, str(job.action('wait').status)), (1, 'OK'))
    assert job.createdTime <= job.startTime <= job.endTime
    assert job.id in [w.id for w in client.jobs_all_workflows(name='test', user='alice')]
    same(client.admin_status()['systemMode'], 'NORMAL')


def coordinator():
    job = client.jobs_submit_coordinator(app + '/coordinator.xml', conf).coordJobId
    await_status(job + '@1', 'RUNNING')
    same(client.job_coordinator_update(job, app + '/coordinator.xml', {**conf, 'added': 'yes'}).conf['added'], 'yes')
    command(job, 'change&value=endtime=2021-01-04T00:00Z;concurrency=2')
    await_status(job + '@2', 'RUNNING')
    await_status(job + '@3', 'READY')
    info = client.job_coordinator_info(job)
    same((info.concurrency, str(info.endTime), sorted(info.actions)), (2, '2021-01-04 00:00:00', [1, 2, 3]))
    same(info.action(1).workflow().parentId, job + '@1')
    same(len(client.job_coordinator_all_active_actions(job)), 3)
    assert job in [c.coordJobId for c in client.jobs_all_active_coordinators(user='alice')]
    assert client.job_coordinator_suspend(job)
    same(status(job), 'SUSPENDED')
    assert client.job_coordinator_resume(job)
    await_status(job, 'RUNNING')

    # pyoozie reruns an action only while its coordinator is active.
    assert client.job_coordinator_kill(job + '@3')
    await_status(job + '@3', 'KILLED')
    assert client.job_coordinator_rerun(job + '@3')
    await_status(job + '@3', 'READY')

    assert client.job_coordinator_kill(job)
    await_status(job, 'KILLED')
    gate.touch()
    command(job, 'coord-rerun&type=action&scope=1-3')
    await_status(job, 'SUCCEEDED')
    same([str(a.status) for a in client.job_coordinator_info(job).actions.values()], ['SUCCEEDED'] * 3)


def bundle():
    job = client._post('jobs?action=start', body(**{'oozie.bundle.application.path': app}))['id']

    def info():
        return client._get('job/' + job)

    def await_both(want):
        until(lambda: info()['status'], want)
        await_status(child, want)

    until(lambda: len(info()['bundleCoordJobs']), 1)
    child = info()['bundleCoordJobs'][0]['coordJobId']
    await_status(child + '@1', 'RUNNING')
    same(client.job_coordinator_info(child).bundleId, job)
    command(job, 'change&value=endtime=2021-01-04T00:00Z')
    await_status(child + '@3', 'READY')
    for verb, want in ('suspend', 'SUSPENDED'), ('resume', 'RUNNING'), ('kill', 'KILLED'):
        command(job, verb)
        await_both(want)
    gate.touch()
    command(job, 'bundle-rerun&coord-scope=first')
    await_both('SUCCEEDED')


{'wf': workflow, 'coord': coordinator, 'bundle': bundle}[kind]()
