package store

import (
	"context"
	"database/sql"
	"sync"

	"github.com/jmoiron/sqlx"
)

// maxPrepared is above the number of fixed statements. Filters can make any number of others.
const maxPrepared = 512

// pool is a database with its prepared statements. SQLite takes longer to compile one of ours than to run it.
type pool struct {
	*sqlx.DB
	mu         sync.RWMutex
	statements map[string]*sqlx.Stmt
}

// prepared returns nil for a query that has not been prepared.
func (p *pool) prepared(query string) *sqlx.Stmt {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.statements[query]
}

// prepare readies a query for its next use. If it cannot, the query runs as it is, and reports its own fault.
func (p *pool) prepare(ctx context.Context, query string) {
	if p.prepared(query) != nil {
		return
	}
	statement, err := p.PreparexContext(ctx, p.Rebind(query))
	if err != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.statements[query] != nil || len(p.statements) >= maxPrepared {
		_ = statement.Close()
		return
	}
	if p.statements == nil {
		p.statements = map[string]*sqlx.Stmt{}
	}
	p.statements[query] = statement
}

// preparedStatement runs its statement in place of the query that sqlx passes it.
type preparedStatement struct {
	sqlx.ExtContext
	statement *sqlx.Stmt
}

func (p preparedStatement) ExecContext(ctx context.Context, _ string, args ...any) (sql.Result, error) {
	return p.statement.ExecContext(ctx, args...)
}

func (p preparedStatement) QueryxContext(ctx context.Context, _ string, args ...any) (*sqlx.Rows, error) {
	return p.statement.QueryxContext(ctx, args...)
}

func (p preparedStatement) QueryRowxContext(ctx context.Context, _ string, args ...any) *sqlx.Row {
	return p.statement.QueryRowxContext(ctx, args...)
}
