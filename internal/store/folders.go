package store

import (
	"context"
	"time"

	"howdah/internal/job"
)

// Folder is what one run of a job has left with a cluster's runner.
type Folder struct {
	job.RunKey
	Runner, User string
	Made         time.Time
}

func noteFolder(tx session, a job.Attempt) error {
	_, err := tx.exec(`INSERT INTO cluster_folders (job_id, run, runner, user_name, made)
		VALUES (?, ?, ?, (SELECT user_name FROM workflow_jobs WHERE id = ?), ?) ON CONFLICT DO NOTHING`, a.ID, a.Run, a.Runner, a.ID, now())
	return err
}

// SpentFolders lists the folders of the runs whose work has stopped for good.
func (s *Store) SpentFolders(ctx context.Context) ([]Folder, error) {
	type folderRow struct {
		job.RunKey
		Runner, Owner string
		Made          micros
	}
	var rows []folderRow
	err := s.read(ctx).list(&rows, `SELECT f.job_id AS id, f.run, f.runner, f.user_name AS owner, f.made FROM cluster_folders f
		WHERE NOT EXISTS (SELECT 1 FROM workflow_jobs j WHERE j.id = f.job_id AND j.run = f.run AND j.stage <> 'idle')`)
	if err != nil {
		return nil, err
	}
	return convert(rows, func(row folderRow) (Folder, error) {
		return Folder{RunKey: row.RunKey, Runner: row.Runner, User: row.Owner, Made: row.Made.time()}, nil
	})
}

// ForgetFolder notes that a folder has been removed.
func (s *Store) ForgetFolder(ctx context.Context, f Folder) error {
	return s.write(ctx, func(tx session) error {
		_, err := tx.exec(`DELETE FROM cluster_folders WHERE job_id = ? AND run = ? AND runner = ?`, f.ID, f.Run, f.Runner)
		return err
	})
}
